import * as vscode from "vscode";

import { NotInstalled } from "./pensyve";
import { withoutLinks } from "./text";

const reported = new Set<string>();

export function tell(text: string, ...buttons: string[]): Thenable<string | undefined> {
  return vscode.window.showInformationMessage(`Pensyve: ${withoutLinks(text)}`, ...buttons);
}

export function causeOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export async function report(error: unknown): Promise<void> {
  const buttons = error instanceof NotInstalled ? ["Set Path"] : [];
  if (await vscode.window.showErrorMessage(`Pensyve: ${withoutLinks(causeOf(error))}`, ...buttons)) {
    await vscode.commands.executeCommand("workbench.action.openSettings", "pensyve.path");
  }
}

/** For work that the user did not ask for, which would fail again at every file. */
export function reportOnce(error: unknown): void {
  if (!reported.has(causeOf(error))) void report(error);
  reported.add(causeOf(error));
}

export function working<T>(title: string, work: Promise<T>): Thenable<T> {
  return vscode.window.withProgress(
    { location: vscode.ProgressLocation.Window, title: `Pensyve: ${title}` },
    () => work,
  );
}

/** Asks for a text and acts on it. If that fails, the box returns with what was typed. */
export async function withInput(options: vscode.InputBoxOptions, act: (text: string) => Promise<void>): Promise<void> {
  let text = options.value;
  while ((text = await vscode.window.showInputBox({ ...options, value: text, ignoreFocusOut: true }))?.trim()) {
    try {
      return await act(text ?? "");
    } catch (error) {
      void report(error);
    }
  }
}
