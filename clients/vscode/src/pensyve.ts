/** The installed Pensyve, which is asked through `pensyve editor`. Lines count from 0. */

import { execFile, type ExecFileException } from "node:child_process";
import { stat } from "node:fs/promises";
import { homedir } from "node:os";
import path from "node:path";
import * as vscode from "vscode";

export interface Memory {
  entity: string;
  text: string;
  facts: string;
  cautions: string[];
  stale: boolean;
  place?: { file: string; line: number };
  /** Its part in an item of the review, such as "newer". */
  part?: string;
}

export interface Lesson extends Memory {
  line: number;
}

export interface Choice {
  key: string;
  label: string;
  question: { prompt: string; present: string } | null;
}

export interface Item {
  id: string;
  heading: string;
  memories: [Memory, ...Memory[]];
  choices: Choice[];
}

interface Actions {
  lessons: [{ file: string; source: string }, { lessons: Lesson[] }];
  remember: [{ file: string; source: string; lines: [number, number]; text: string }, { said: string }];
  search: [{ text: string }, { memories: Memory[]; notice: string | null }];
  review: [object, { items: Item[] }];
  decide: [{ id: string; choice: string; text: string }, { said: string; undo: string }];
  undo: [{ id: string }, { said: string }];
}

/** The command is missing or too old, which the setting `pensyve.path` may mend. */
export class NotInstalled extends Error {}

// The first search or write may download the model.
const TIMEOUT_MINUTES = 5;
const USAGE_ERROR = 2;

export async function ask<A extends keyof Actions>(
  folder: vscode.WorkspaceFolder,
  action: A,
  fields: Actions[A][0],
): Promise<Actions[A][1]> {
  const program = await findProgram();
  // Windows runs a script only through its shell, so the arguments are fixed words and all else goes to stdin.
  const shell = /\.cmd$/i.test(program);
  const options = { shell, cwd: homedir(), windowsHide: true, timeout: TIMEOUT_MINUTES * 60_000, maxBuffer: 2 ** 26 };
  const printed = await new Promise<string>((resolve, reject) => {
    const child = execFile(shell ? `"${program}"` : program, ["editor", action], options, (error, stdout, stderr) => {
      if (error) reject(failure(program, error, stderr));
      else resolve(stdout);
    });
    // A command that ends without reading breaks the pipe, and its exit says why.
    child.stdin?.on("error", () => undefined).end(JSON.stringify({ folder: folder.uri.fsPath, ...fields }));
  });
  return JSON.parse(printed) as Actions[A][1];
}

function failure(program: string, error: ExecFileException, stderr: string): Error {
  if (error.killed) return new Error(`No answer in ${TIMEOUT_MINUTES} minutes; run "pensyve doctor".`);
  if (error.code === USAGE_ERROR) {
    return new NotInstalled(`${program} is too old, or is another program. Upgrade it, or give Pensyve's path.`);
  }
  const lastLine = stderr.trim().split("\n").at(-1) ?? "";
  return new Error(lastLine.replace(/^pensyve: /, "") || error.message);
}

async function findProgram(): Promise<string> {
  const given = vscode.workspace.getConfiguration("pensyve").get<string>("path", "").trim();
  const candidates = given ? [given.replace(/^~(?=[\\/])/, homedir)] : usualPlaces();
  for (const candidate of candidates.filter((file) => path.isAbsolute(file))) {
    if ((await stat(candidate).catch(() => undefined))?.isFile()) return candidate;
  }
  throw new NotInstalled(
    given
      ? `There is no command at ${given}. Correct the setting pensyve.path, or empty it.`
      : 'The command was not found. Run "uv run plugin/launch.py setup" in a clone of Pensyve, or give its path.',
  );
}

/** The agents' own comes first: PATH may have the Rust Pensyve, or lack what the user's shell adds. */
function usualPlaces(): string[] {
  const onPath = (process.env.PATH ?? "").split(path.delimiter);
  const folders = [path.join(homedir(), ".pensyve", "bin"), ...onPath, path.join(homedir(), ".local", "bin")];
  const names = process.platform === "win32" ? ["pensyve.exe", "pensyve.cmd"] : ["pensyve"];
  return folders.flatMap((folder) => names.map((name) => path.join(folder, name)));
}
