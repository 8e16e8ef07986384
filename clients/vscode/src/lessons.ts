/** Lessons on their lines. Typing only moves them: Pensyve is asked when a file comes into view or is saved. */

import * as vscode from "vscode";

import { reportOnce } from "./messages";
import { ask, type Lesson } from "./pensyve";
import { capitalised, details, oneLine, withoutIcons, withoutMarkdown } from "./text";

type Change = vscode.TextDocumentContentChangeEvent;

const LENS_LENGTH = 90;
const FRESH_MS = 60_000;
// Pensyve reads no symbols in a larger file.
const LONGEST_SOURCE = 2 ** 20;

export class Lessons implements vscode.CodeLensProvider, vscode.HoverProvider {
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChangeCodeLenses = this.changed.event;
  private readonly known = new WeakMap<vscode.TextDocument, Lesson[]>();
  private askedAt = new WeakMap<vscode.TextDocument, number>();
  /** The file that Pensyve is being asked about, and the edits made to it since. */
  private asking?: { document: vscode.TextDocument; edits: Change[] };

  /** The memory may have changed. */
  expire(): void {
    this.askedAt = new WeakMap();
  }

  /** Returns whether the file has lessons, whose marks may now be out of date. */
  expireFile(document: vscode.TextDocument): boolean {
    if (!this.known.get(document)?.length) return false;
    this.askedAt.delete(document);
    return true;
  }

  /** One file at a time, so that those which the user only passes through start no process. */
  async loadVisible(): Promise<void> {
    const since = Date.now() - FRESH_MS;
    while (!this.asking) {
      const documents = vscode.window.visibleTextEditors.map((editor) => editor.document);
      const document = documents.find((each) => (this.askedAt.get(each) ?? 0) < since);
      if (!document) return;
      this.askedAt.set(document, Date.now());
      const folder = folderOf(document);
      if (folder) await this.load(folder, document).catch(reportOnce);
    }
  }

  edited({ document, contentChanges }: vscode.TextDocumentChangeEvent): void {
    if (this.asking?.document === document) this.asking.edits.push(...contentChanges);
    for (const lesson of this.known.get(document) ?? []) move(lesson, document, contentChanges);
  }

  provideCodeLenses(document: vscode.TextDocument): vscode.CodeLens[] {
    const lines = new Set(this.known.get(document)?.map((lesson) => lesson.line));
    return [...lines].map((line) => {
      const lessons = this.at(document, line);
      const command = { title: summary(lessons), command: "pensyve.showLessons", arguments: [lessons] };
      return new vscode.CodeLens(new vscode.Range(line, 0, line, 0), command);
    });
  }

  provideHover(document: vscode.TextDocument, { line }: vscode.Position): vscode.Hover | undefined {
    const parts = this.at(document, line).map(
      (lesson) => new vscode.MarkdownString(`${withoutMarkdown(lesson.text)}\n\n*${withoutMarkdown(details(lesson))}*`),
    );
    return parts.length ? new vscode.Hover(parts) : undefined;
  }

  /** Those whose code has changed come first. */
  private at(document: vscode.TextDocument, line: number): Lesson[] {
    const lessons = this.known.get(document)?.filter((lesson) => lesson.line === line) ?? [];
    return lessons.sort((a, b) => Number(b.stale) - Number(a.stale));
  }

  private async load(folder: vscode.WorkspaceFolder, document: vscode.TextDocument): Promise<void> {
    const { edits } = (this.asking = { document, edits: [] });
    try {
      const { lessons } = await ask(folder, "lessons", fileOf(document));
      for (const lesson of lessons) move(lesson, document, edits);
      this.known.set(document, lessons);
      this.changed.fire();
    } finally {
      this.asking = undefined;
    }
  }
}

export function folderOf({ uri }: vscode.TextDocument): vscode.WorkspaceFolder | undefined {
  return uri.scheme === "file" ? vscode.workspace.getWorkspaceFolder(uri) : undefined;
}

export function fileOf(document: vscode.TextDocument): { file: string; source: string } {
  const source = document.getText();
  return { file: document.uri.fsPath, source: source.length > LONGEST_SOURCE ? "" : source };
}

function summary(lessons: Lesson[]): string {
  const [first, ...others] = lessons as [Lesson, ...Lesson[]];
  const icon = first.stale ? "$(warning)" : "$(lightbulb)";
  const cautions = first.cautions.length ? `${capitalised(first.cautions.join(", "))}: ` : "";
  const count = others.length ? `(1 of ${lessons.length}) ` : "";
  return `${icon}\u00a0${count}${cautions}${withoutIcons(oneLine(first.text, LENS_LENGTH))}`;
}

function move(lesson: Lesson, document: vscode.TextDocument, changes: readonly Change[]): void {
  for (const { range, text } of changes) {
    const added = text.split("\n").length - 1 - (range.end.line - range.start.line);
    if (range.end.isBeforeOrEqual(new vscode.Position(lesson.line, 0))) lesson.line += added;
    else if (range.start.line < lesson.line) lesson.line = Math.min(lesson.line, range.end.line + added);
  }
  // Enter in a line's indentation leaves a blank line where the code was.
  while (lesson.line < document.lineCount - 1 && document.lineAt(lesson.line).isEmptyOrWhitespace) lesson.line++;
}
