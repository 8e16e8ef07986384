import * as vscode from "vscode";

import { remember, search } from "./commands";
import { Lessons } from "./lessons";
import { report } from "./messages";
import { Pages, SCHEME, showCode } from "./pages";
import type { Lesson } from "./pensyve";
import { type Entry, Review } from "./review";

// Longer than auto-save's delay, so that steady typing starts no process.
const QUIET_MS = 1500;
// The editor tells of the first keystroke just before it marks the file as unsaved.
const DIRTY_MS = 500;

export function activate(context: vscode.ExtensionContext): void {
  const { languages, window, workspace } = vscode;
  const [pages, lessons] = [new Pages(), new Lessons()];
  const review = new Review(pages);
  let quiet: NodeJS.Timeout | undefined;

  function refresh(): void {
    lessons.expire();
    review.expire();
    void lessons.loadVisible();
  }

  /** By a save, or by another program, such as an agent. */
  function changedOnDisk(document: vscode.TextDocument): void {
    if (!lessons.expireFile(document)) return;
    clearTimeout(quiet);
    quiet = setTimeout(() => {
      review.expire();
      void lessons.loadVisible();
    }, QUIET_MS);
  }

  context.subscriptions.push(
    command("refresh", refresh),
    command("remember", () => remember().finally(refresh)),
    command("search", () => search(pages)),
    command("decide", (...given: Parameters<Review["decide"]>) => review.decide(...given).finally(refresh)),
    command("showItem", (entry: Entry) => review.show(entry)),
    command("showLessons", (found: Lesson[]) => pages.show("Lessons", found)),
    command("showCode", showCode),
    languages.registerCodeLensProvider({ scheme: "file" }, lessons),
    languages.registerHoverProvider({ scheme: "file" }, lessons),
    languages.registerCodeLensProvider({ scheme: SCHEME }, pages),
    workspace.registerTextDocumentContentProvider(SCHEME, pages),
    window.registerTreeDataProvider("pensyve.review", review),
    window.onDidChangeVisibleTextEditors(() => lessons.loadVisible()),
    workspace.onDidChangeTextDocument((event) => {
      lessons.edited(event);
      const { document } = event;
      if (!document.isDirty) setTimeout(() => document.isDirty || changedOnDisk(document), DIRTY_MS);
    }),
    workspace.onDidSaveTextDocument(changedOnDisk),
    workspace.onDidChangeWorkspaceFolders(refresh),
    workspace.onDidChangeConfiguration((event) => event.affectsConfiguration("pensyve") && refresh()),
    onReturn(refresh),
    new vscode.Disposable(() => clearTimeout(quiet)),
  );
  void lessons.loadVisible();
}

function command<A extends unknown[]>(name: string, run: (...given: A) => void | Promise<void>): vscode.Disposable {
  return vscode.commands.registerCommand(`pensyve.${name}`, async (...given: A) => {
    try {
      await run(...given);
    } catch (error) {
      void report(error);
    }
  });
}

/** An agent may have stored something while the user was in another window. */
function onReturn(listener: () => void): vscode.Disposable {
  let wasFocused = vscode.window.state.focused;
  return vscode.window.onDidChangeWindowState(({ focused }) => {
    if (focused && !wasFocused) listener();
    wasFocused = focused;
  });
}
