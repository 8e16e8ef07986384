/** Memories in full, as read-only plain text beside the code, with any buttons above them. */

import { randomUUID } from "node:crypto";
import * as vscode from "vscode";

import type { Memory } from "./pensyve";
import { capitalised, details } from "./text";

export const SCHEME = "pensyve";
// Lenses do not wrap, so each row of them gets a blank line to stand on.
const BUTTONS_IN_A_ROW = 4;

/** Its command is called with `given`, and then the page's address. */
export interface Button {
  title: string;
  command: string;
  given: unknown[];
}

export class Pages implements vscode.TextDocumentContentProvider, vscode.CodeLensProvider {
  private readonly pages = new Map<string, { text: string; buttons: Button[] }>();

  /** Each page has an address of its own, even after a restart, so its buttons never stand above another's text. */
  async show(title: string, memories: Memory[], buttons: Button[] = []): Promise<void> {
    const uri = vscode.Uri.from({ scheme: SCHEME, path: title, query: randomUUID() });
    const rows = "\n".repeat(Math.ceil(buttons.length / BUTTONS_IN_A_ROW));
    this.pages.set(uri.query, { text: rows + memories.map(written).join(`\n\n${"─".repeat(20)}\n\n`), buttons });
    const document = await vscode.languages.setTextDocumentLanguage(
      await vscode.workspace.openTextDocument(uri),
      SCHEME,
    );
    const viewColumn = tabs()[0]?.group.viewColumn ?? vscode.ViewColumn.Beside;
    await vscode.window.showTextDocument(document, { viewColumn, preview: true, preserveFocus: true });
  }

  async close(page: vscode.Uri): Promise<void> {
    await vscode.window.tabGroups.close(tabs(page));
  }

  provideTextDocumentContent(uri: vscode.Uri): string | undefined {
    return this.pages.get(uri.query)?.text;
  }

  provideCodeLenses(document: vscode.TextDocument): vscode.CodeLens[] | undefined {
    return this.pages.get(document.uri.query)?.buttons.map((button, index) => {
      const row = document.lineAt(Math.floor(index / BUTTONS_IN_A_ROW));
      return new vscode.CodeLens(row.range, { ...button, arguments: [...button.given, document.uri] });
    });
  }
}

export async function showCode({ file, line }: NonNullable<Memory["place"]>): Promise<void> {
  const options = { selection: new vscode.Range(line, 0, line, 0), viewColumn: vscode.ViewColumn.One };
  await vscode.window.showTextDocument(vscode.Uri.file(file), options);
}

function written(memory: Memory): string {
  const heading = memory.part ? `${capitalised(memory.part)}: ${memory.entity}` : memory.entity;
  return `${heading}\n\n${memory.text}\n\n(${details(memory)})`;
}

/** Those of one page, or of any. */
function tabs(page?: vscode.Uri): vscode.Tab[] {
  const all = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
  return all.filter(
    ({ input }) =>
      input instanceof vscode.TabInputText && input.uri.scheme === SCHEME && (!page || input.uri.query === page.query),
  );
}
