// What the viewer asks of the page. `src/bin/trundle/viewer/browser/page.rs` declares these.

import { noteAddress } from "./copies.js";
import { post, takeContextLoss } from "./input.js";
import { linkTo } from "./links.js";

export { discardCopy, leftBehindKey, newCopyKey, readCopy, writeCopy } from "./copies.js";
export { takeInput } from "./input.js";

const element = (id) => document.getElementById(id);
const CURSORS = { Text: "text", PointingHand: "pointer", ResizeHorizontal: "ew-resize", Grab: "grab", Grabbing: "grabbing" };

let [outcome, resume, adapter, isAtRisk, hasCrashed] = [{}, null, "", false, false];

export const canSuspend = () => "Suspending" in WebAssembly;
export const suspend = canSuspend() ? new WebAssembly.Suspending(() => new Promise((it) => (resume = it))) : () => {};
export const wake = () => resume?.();
// A hidden tab has no frames and slow timers. A message arrives there at once, so a long job goes on at its own pace.
const channel = new MessageChannel();
channel.port1.onmessage = wake;
export const wakeAtNextFrame = () => (document.hidden ? channel.port2.postMessage(0) : setTimeout(wake));
export const log = (line) => console.info(line);

export function describeAdapter({ vendor, architecture, device }) {
  adapter = `, with the GPU "${[vendor, architecture, device].join(" ").trim()}"`;
}

export const about = () => navigator.userAgent + adapter;

export function showOutput(json) {
  const output = JSON.parse(json);
  // A loss that a job's frame has met is dealt with once the job is over.
  outcome = { ...outcome, ...output };
  if (!output.status) return;
  document.body.classList.remove("waiting");
  [document.title, isAtRisk, element("progress").hidden] = [output.title, output.isAtRisk, true];
  // A screen reader would otherwise read out the time without end.
  element("status").ariaLive = output.isRunning && /\d s$/.test(output.status) ? "off" : "polite";
  if (element("status").textContent !== output.status) element("status").textContent = output.status;
  element("stage").style.cursor = CURSORS[output.cursor] ?? "";
  // A phone shows its keyboard while the field that has the focus wants text.
  const mode = output.isTyping ? "text" : "none";
  if (element("keys").inputMode !== mode) {
    element("keys").inputMode = mode;
    element("keys").focus();
  }
  if (output.copied) copy(output.copied).catch(() => notice("The browser does not let this page use the clipboard.", true));
}

export function takeOutcome() {
  const taken = takeContextLoss() ? { lost: "the WebGL context was lost" } : outcome;
  outcome = {};
  return taken;
}

const copy = async (text) => navigator.clipboard.writeText(text);
const notice = (text, bad) => post({ type: "notice", text, bad });

export function crashed(cause) {
  // A panic is followed by a trap, which says less.
  if (hasCrashed) return;
  [hasCrashed, element("progress").hidden, element("again").hidden] = [true, true, false];
  document.body.classList.add("waiting");
  element("status").ariaLive = "assertive";
  element("status").textContent = `Trundle has stopped: ${cause}`;
}

export const pickFiles = () => element("picker").click();

export function download(name, bytes) {
  const href = URL.createObjectURL(new Blob([bytes]));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export async function shareLink(query, text) {
  try {
    history.replaceState(null, "", await linkTo(query, text));
    noteAddress();
  } catch (error) {
    return notice(error.message, true);
  }
  const where = await copy(location.href).then(() => "on the clipboard, and in the address bar", () => "in the address bar");
  notice(`The link is ${where}.`, false);
}

addEventListener("beforeunload", (event) => isAtRisk && event.preventDefault());
