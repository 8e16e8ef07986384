import * as vscode from "vscode";

import { fileOf, folderOf } from "./lessons";
import { tell, withInput, working } from "./messages";
import { type Pages, showCode } from "./pages";
import { ask } from "./pensyve";
import { details, oneLine, withoutIcons } from "./text";

export async function remember(): Promise<void> {
  const editor = vscode.window.activeTextEditor;
  const folder = editor && folderOf(editor.document);
  if (!folder) throw new Error("Select code in a saved file of an open folder first.");
  const { document, selection } = editor;
  const options = {
    title: "What should be remembered about this code?",
    prompt: `Word it to make sense alone.${document.isDirty ? " The file will be saved." : ""}`,
    // One line is often a comment that already says it.
    value: selection.isSingleLine ? document.getText(selection).trim() : "",
  };
  // The box stays open while the user looks around, so the lines are those that were selected when it opened.
  const { start, end } = selection;
  const lines: [number, number] = [start.line, Math.max(start.line, end.character ? end.line : end.line - 1)];
  const file = fileOf(document);
  await withInput(options, async (text) => {
    // An anchor is a fingerprint of the code on the disk.
    if (document.isDirty && !(await document.save())) throw new Error("The file could not be saved; save it first.");
    void tell((await working("remembering", ask(folder, "remember", { ...file, lines, text }))).said);
  });
}

export async function search(pages: Pages): Promise<void> {
  const folder = await chosenFolder();
  if (!folder) return;
  const options = {
    title: `Search the memory of ${folder.name}`,
    placeHolder: "Words, a name or an error; * lists the newest",
  };
  await withInput(options, async (text) => {
    const { memories, notice } = await working("searching", ask(folder, "search", { text }));
    if (notice) void tell(notice);
    if (!memories.length) return void tell("Nothing found.");
    const rows = memories.map((memory) => ({
      label: withoutIcons(oneLine(memory.text)),
      detail: withoutIcons(oneLine(`${memory.entity}: ${details(memory)}`)),
      memory,
    }));
    const picked = await vscode.window.showQuickPick(rows, { title: oneLine(text, 80), matchOnDetail: true });
    if (picked?.memory.place) await showCode(picked.memory.place);
    if (picked) await pages.show("Memory", [picked.memory]);
  });
}

async function chosenFolder(): Promise<vscode.WorkspaceFolder | undefined> {
  const folders = vscode.workspace.workspaceFolders ?? [];
  if (!folders.length) throw new Error("Open a project's folder first.");
  const document = vscode.window.activeTextEditor?.document;
  const own = folders.length === 1 ? folders[0] : document && folderOf(document);
  return own ?? vscode.window.showWorkspaceFolderPick();
}
