// Work that leaving a page would lose, and the question before it is left.

import { confirmed, h } from "./dom.js";

const checks = new Set();

/** Until `signal` aborts, leaving asks first whenever `isUnsaved()` is true. */
export function guardUnsaved(signal, isUnsaved) {
  if (signal.aborted) return;
  checks.add(isUnsaved);
  signal.addEventListener("abort", () => checks.delete(isUnsaved));
}

export const hasUnsaved = () => [...checks].some((isUnsaved) => isUnsaved());

export const mayLeave = async () =>
  !hasUnsaved() ||
  confirmed("Leave without saving?", "Leave", h("p", "What you typed here has not been saved."));

addEventListener("beforeunload", (event) => hasUnsaved() && event.preventDefault());
