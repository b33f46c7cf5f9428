// Gathers the pointer, the keys and files for the viewer. `src/bin/trundle/viewer/browser/input.rs` reads what this makes.

const element = (id) => document.getElementById(id);
/** The viewer's own shortcuts with Ctrl or Cmd. All others are left to the browser. */
const SHORTCUTS = "adosyz";
const WHEEL_LINE = 16;
const [LEFT, MIDDLE] = [0, 1];

let [events, listener, held, wasHidden, isDropping, isContextLost] = [[], null, "", false, false, false];
/** Where each finger is, and whether they have been two since the first came down. */
const fingers = new Map();
let isPinching = false;
/** The letters of the hidden field that the viewer has had. */
let composed = [];

export function post(...happenings) {
  events.push(...happenings);
  listener?.();
}

/** Calls back at the next input, or at once if some is waiting. */
export function onInput(callback) {
  listener = callback;
  if (events.length) callback();
}

export function takeInput() {
  const { width, height } = element("stage").getBoundingClientRect();
  // Finer pixels than these would cost a phone much, and show no more.
  const scale = Math.min(devicePixelRatio, 2);
  const size = [width, height].map((length) => Math.round(length * scale));
  const input = { size, scale, seconds: performance.now() / 1000, wasHidden, isDropping, events };
  [events, wasHidden] = [[], false];
  // Half of a surrogate pair is no text, and would be refused as JSON.
  return JSON.stringify(input, (_, value) => value?.toWellFormed?.() ?? value);
}

export function takeContextLoss() {
  const wasLost = isContextLost;
  isContextLost = false;
  return wasLost;
}

function noteModifiers({ altKey: alt, ctrlKey: ctrl, shiftKey: shift, metaKey: meta }) {
  const now = String([alt, ctrl, shift, meta]);
  if (now !== held) post({ type: "modifiers", alt, ctrl, shift, meta });
  held = now;
}

const button = (at, which, pressed) => [{ type: "move", at }, { type: "button", at, button: which, pressed }];

/** The middle of the first two fingers, and how far apart they are. */
function span() {
  const [[x1, y1], [x2, y2]] = fingers.values();
  return [[(x1 + x2) / 2, (y1 + y2) / 2], Math.max(Math.hypot(x2 - x1, y2 - y1), 1)];
}

/** One finger is the left button. A second drops what that had begun, and the two then pan as the middle button does, and zoom. */
function touch({ type, pointerId }, at) {
  if (type === "pointerdown") {
    fingers.set(pointerId, at);
    if (fingers.size === 1) post({ type: "touch", at }, ...button(at, LEFT, true));
    if (fingers.size === 2) {
      const letGo = isPinching ? [] : [{ type: "focus", has: false }, ...button([-9, -9], LEFT, false), { type: "focus", has: true }];
      post(...letGo, ...button(span()[0], MIDDLE, true));
      isPinching = true;
    }
  } else if (type === "pointermove" && fingers.has(pointerId)) {
    const before = fingers.size > 1 && span()[1];
    fingers.set(pointerId, at);
    if (before) post({ type: "move", at: span()[0] }, { type: "zoom", by: span()[1] / before });
    else if (!isPinching) post({ type: "move", at });
  } else if (fingers.has(pointerId)) {
    if (fingers.size === 2) post(...button(span()[0], MIDDLE, false));
    fingers.delete(pointerId);
    if (!isPinching) post(...button(at, LEFT, false));
    if (!fingers.size) {
      isPinching = false;
      post({ type: "gone" });
    }
  }
}

export function listenTo(canvas) {
  for (const type of ["pointerdown", "pointermove", "pointerup", "pointercancel"]) {
    canvas.addEventListener(type, (event) => {
      const { left, top } = canvas.getBoundingClientRect();
      const at = [event.clientX - left, event.clientY - top];
      noteModifiers(event);
      if (type === "pointerdown") {
        canvas.setPointerCapture(event.pointerId);
        endComposing();
        element("keys").focus();
      }
      if (event.pointerType === "touch") touch(event, at);
      // A second button of a mouse comes with a move, so `buttons` says which way it went.
      else if (event.button >= 0) post(...button(at, event.button, Boolean(event.buttons & [1, 4, 2][event.button])));
      else post({ type: "move", at });
    });
  }
  canvas.addEventListener("pointerleave", (event) => event.pointerType !== "touch" && post({ type: "gone" }));
  for (const type of ["mousedown", "contextmenu"]) canvas.addEventListener(type, (event) => event.preventDefault());
  canvas.addEventListener("wheel", (event) => {
    event.preventDefault();
    const by = [event.deltaX, event.deltaY].map((delta) => -delta * (event.deltaMode ? WHEEL_LINE : 0.5));
    // A pinch on a trackpad comes as a wheel with Ctrl.
    post(event.ctrlKey ? { type: "zoom", by: Math.exp(Math.max(-0.3, Math.min(by[1] / 50, 0.3))) } : { type: "wheel", by });
  });
  canvas.addEventListener("webglcontextlost", () => {
    isContextLost ||= canvas.isConnected;
    post();
  });
}

function key(event) {
  if (event.isComposing || event.keyCode === 229) return;
  noteModifiers(event);
  const isCommand = (event.ctrlKey || event.metaKey) && !event.getModifierState("AltGraph");
  const isTabOut = event.key === "Tab" && element("keys").inputMode === "none";
  const isForeign = isCommand && event.key.length === 1 && !SHORTCUTS.includes(event.key.toLowerCase());
  const isBrowsers = isForeign || isTabOut || /^F\d+$/.test(event.key) || (event.altKey && event.key.startsWith("Arrow"));
  const pressed = event.type === "keydown";
  if (isBrowsers && pressed) return;
  event.preventDefault();
  post({ type: "key", key: event.key, code: event.code, pressed, repeat: event.repeat });
  if (pressed && !isCommand && [...event.key].length === 1) post({ type: "text", text: event.key });
}

/** A phone's keyboard and an input method type into the hidden field, send no keys, and may go back over what they are composing. */
function typed(event) {
  const now = [...element("keys").value];
  let same = 0;
  while (same < composed.length && composed[same] === now[same]) same++;
  const backspace = [true, false].map((pressed) => ({ type: "key", key: "Backspace", code: "", pressed, repeat: false }));
  const erased = !composed.length && event.inputType === "deleteContentBackward" ? 1 : composed.length - same;
  post(...Array(erased).fill(backspace).flat());
  if (now.length > same) post({ type: "text", text: now.slice(same).join("") });
  composed = now;
  if (!event.isComposing) endComposing();
}

function endComposing() {
  [composed, element("keys").value] = [[], ""];
}

/** `give` makes a file readable. Of several, the scene is opened, and the others are there for it to import. */
export function listen(give) {
  const open = async (files) => {
    try {
      for (const file of files) give(file.name, new Uint8Array(await file.arrayBuffer()));
    } catch (error) {
      return post({ type: "notice", text: `That cannot be read: ${error.message}`, bad: true });
    }
    const scenes = files.filter(({ name }) => /\.(toml|trundle)$/i.test(name));
    if (scenes.length > 1) post({ type: "notice", text: "Pick one scene at a time, with any files that it imports.", bad: true });
    else if (files.length) post({ type: "open", name: (scenes[0] ?? files[0]).name });
  };
  element("picker").addEventListener("change", ({ target }) => open([...target.files]).then(() => (target.value = "")));
  for (const type of ["dragover", "dragleave", "drop"]) {
    addEventListener(type, (event) => {
      event.preventDefault();
      isDropping = type === "dragover";
      if (type === "drop") open([...event.dataTransfer.files]);
      post();
    });
  }
  for (const type of ["keydown", "keyup"]) addEventListener(type, key);
  for (const type of ["input", "compositionend"]) element("keys").addEventListener(type, typed);
  for (const type of ["copy", "cut", "paste"]) {
    addEventListener(type, (event) => {
      event.preventDefault();
      post({ type, text: event.clipboardData.getData("text") });
    });
  }
  for (const type of ["focus", "blur"]) addEventListener(type, () => post({ type: "focus", has: type === "focus" }));
  document.addEventListener("visibilitychange", () => (wasHidden = true));
  // A link that is pasted over this one differs only after the #, which loads no page.
  addEventListener("hashchange", () => location.reload());
  new ResizeObserver(() => post()).observe(element("stage"));
  element("keys").focus();
}
