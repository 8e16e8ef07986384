/** Stored text stays text, in each place where the editor would read markup. */

import type { Memory } from "./pensyve";

export function oneLine(text: string, most = 200): string {
  const characters = [...text.trim().replace(/\s+/g, " ")];
  return characters.length > most ? `${characters.slice(0, most).join("").trimEnd()}…` : characters.join("");
}

/** For a lens or a quick pick, where `$(name)` is an icon. */
export function withoutIcons(text: string): string {
  return text.replaceAll("$(", "$\u200b(");
}

/** For a notification, where `[label](command:name)` is a link that runs a command. */
export function withoutLinks(text: string): string {
  return text.replaceAll("](", "] (");
}

/** The editor's own `appendText` keeps addresses as links, and joins words so that they do not wrap. */
export function withoutMarkdown(text: string): string {
  return text
    .replace(/[!-/:-@[-`{-~]/g, "\\$&")
    .replace(/^[ \t]+/gm, (indent) => "\u00a0".repeat(indent.length))
    .replaceAll("\n", "  \n");
}

export function details(memory: Memory): string {
  return [...memory.cautions, memory.facts].join(", ");
}

export function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}
