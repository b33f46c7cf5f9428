// Loads the viewer, opens a GPU for it, and has it make a frame whenever one is due.

import { findLeftBehind } from "./copies.js";
import { canSuspend, crashed, describeAdapter, takeOutcome } from "./host.js";
import { listen, listenTo, onInput } from "./input.js";
import { readLink } from "./links.js";
import { MODULE_BYTES } from "./size.js";
import init, { giveFile, openCanvas, openLink } from "./trundle.js";

const element = (id) => document.getElementById(id);
/** A GPU that is lost this often in a minute is given up for the CPU. */
const MOST_LOSSES = 3;
/** In seconds. Only a frame finds out that the GPU has been lost, so even a paused scene gets one now and then. */
const LONGEST_REST = 2;

/** The module, with its progress shown. A server that compresses it gives no length, so the build has noted that. */
async function fetchModule() {
  const response = await fetch("trundle_bg.wasm");
  if (!response.ok) throw new Error(`trundle_bg.wasm could not be fetched: ${response.status}`);
  let received = 0;
  const counter = new TransformStream({
    transform(chunk, next) {
      received += chunk.length;
      element("progress").value = received / MODULE_BYTES;
      element("status").textContent = `Loading: ${Math.floor((100 * received) / MODULE_BYTES)}%`;
      next.enqueue(chunk);
    },
  });
  return new Response(response.body.pipeThrough(counter), { headers: { "Content-Type": "application/wasm" } });
}

/** A canvas keeps its first kind of context for life, so each try gets a new one. */
async function openOn(isWebGpu) {
  const canvas = Object.assign(document.createElement("canvas"), { role: "img", ariaLabel: "The scene" });
  element("stage").replaceChildren(canvas);
  listenTo(canvas);
  await openCanvas(canvas, isWebGpu);
}

/** Returns why the steps are not taken on the GPU, if they are not. */
async function openGpu(wantsWebGpu) {
  const adapter = wantsWebGpu && (await navigator.gpu?.requestAdapter({ powerPreference: "high-performance" }));
  if (adapter && canSuspend() && (await openOn(true).then(() => true, () => false))) {
    describeAdapter(adapter.info);
    return "";
  }
  await openOn(false).catch((error) => {
    throw new Error(`this browser offers neither WebGPU nor WebGL2 (${error.message})`);
  });
  if (!wantsWebGpu) return "The GPU keeps failing";
  if (!isSecureContext) return "No WebGPU, which needs a page that is served over HTTPS";
  return adapter && !canSuspend() ? "This browser's WebAssembly cannot wait for WebGPU" : "No WebGPU here";
}

async function useGpu(wantsWebGpu) {
  const why = await openGpu(wantsWebGpu);
  element("note").textContent = why && `${why}: the balls are stepped on the CPU and drawn with WebGL2, which is slower.`;
  element("note").hidden = !why;
}

/** Resolves after some seconds, or at once on any input. */
function due(seconds) {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, 1000 * seconds);
    onInput(() => resolve(clearTimeout(timer)));
  });
}

async function run() {
  const [module, link, isReloaded] = await Promise.all([init({ module_or_path: fetchModule() }), readLink(), findLeftBehind()]);
  element("status").textContent = "Starting…";
  listen(giveFile);
  await useGpu(true);
  openLink(JSON.stringify({ ...link, isReloaded }));
  const turn = canSuspend() ? WebAssembly.promising(module.turn) : module.turn;
  for (let losses = []; ; ) {
    // A hidden tab gets no frames, so its balls wait for it.
    await new Promise(requestAnimationFrame);
    await turn();
    const { delay, lost, failure } = takeOutcome();
    if (failure) throw new Error(failure);
    if (lost) {
      console.warn(lost);
      losses = [...losses.filter((time) => time > Date.now() - 60_000), Date.now()];
      if (losses.length > 2 * MOST_LOSSES) throw new Error(lost);
      await useGpu(losses.length < MOST_LOSSES);
    } else if (delay !== 0) {
      await due(Math.min(delay ?? Infinity, LONGEST_REST));
    }
  }
}

run().catch((error) => crashed(error.message));
