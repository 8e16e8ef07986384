/** The review inbox. Pensyve says which items wait and which choices each has. */

import * as vscode from "vscode";

import { causeOf, report, tell, withInput, working } from "./messages";
import type { Button, Pages } from "./pages";
import { ask, type Choice, type Item } from "./pensyve";
import { capitalised, oneLine } from "./text";

const BREAK = "⏎";

export interface Entry {
  folder: vscode.WorkspaceFolder;
  item: Item;
}

/** A string is a line of status. */
type Row = vscode.WorkspaceFolder | Entry | string;

export class Review implements vscode.TreeDataProvider<Row> {
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChangeTreeData = this.changed.event;

  constructor(private readonly pages: Pages) {}

  /** The editor asks again only once the view is open. */
  expire(): void {
    this.changed.fire();
  }

  async getChildren(parent?: Row): Promise<Row[]> {
    const folders = parent ? [parent as vscode.WorkspaceFolder] : (vscode.workspace.workspaceFolders ?? []);
    const [folder] = folders;
    if (!folder || folders.length > 1) return [...folders];
    try {
      const { items } = await ask(folder, "review", {});
      return items.length ? items.map((item) => ({ folder, item })) : ["Nothing needs review."];
    } catch (error) {
      return [causeOf(error)];
    }
  }

  getTreeItem(row: Row): vscode.TreeItem {
    if (typeof row === "string") return { description: row, tooltip: row, label: "" };
    if (!("item" in row)) return new vscode.TreeItem(row.name, vscode.TreeItemCollapsibleState.Expanded);
    const { heading, memories } = row.item;
    return {
      label: oneLine(memories[0].text),
      tooltip: `${heading}: ${oneLine(memories[0].text, 500)}`,
      iconPath: new vscode.ThemeIcon(memories.length > 1 ? "git-compare" : memories[0].stale ? "warning" : "question"),
      command: { title: "Review", command: "pensyve.showItem", arguments: [row] },
    };
  }

  async show(entry: Entry): Promise<void> {
    const { heading, memories, choices } = entry.item;
    const buttons: Button[] = choices.map((choice) => ({
      title: capitalised(choice.label),
      command: "pensyve.decide",
      given: [entry, choice],
    }));
    const { place } = memories[0];
    if (place) buttons.push({ title: "Show the code", command: "pensyve.showCode", given: [place] });
    await this.pages.show(heading, memories, buttons);
  }

  async decide({ folder, item }: Entry, { key, question }: Choice, page: vscode.Uri): Promise<void> {
    const take = async (text: string) => {
      const { said, undo } = await working("saving", ask(folder, "decide", { id: item.id, choice: key, text }));
      await this.pages.close(page);
      offerUndo(folder, said, undo).catch(report);
    };
    if (!question) return take("");
    const { prompt: title, present } = question;
    if (!present.includes("\n")) return withInput({ title, value: present }, take);
    // The box has one line, and would join a procedure's steps with nothing between them.
    const options = { title, prompt: `${BREAK} starts a new line.`, value: present.replace(/\r?\n/g, BREAK) };
    await withInput(options, (text) => take(text.replaceAll(BREAK, "\n")));
  }
}

async function offerUndo(folder: vscode.WorkspaceFolder, said: string, id: string): Promise<void> {
  if (await tell(said, "Undo")) {
    void tell((await working("undoing", ask(folder, "undo", { id }))).said);
    await vscode.commands.executeCommand("pensyve.refresh");
  }
}
