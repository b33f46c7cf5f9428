// A scene in an address: `?scene=NAME&balls=N`, with any changes to it after `#setting=`; or a whole scene after `#toml=`.
// Those texts are deflated and in base64url, and no server sees them.

/** In bytes of TOML, and in letters of an address. Browsers take longer addresses, but little else does. */
const [LARGEST_SCENE, LONGEST_LINK] = [4 << 20, 500_000];

/** Stops at the limit, since a short link can hold a huge text. */
async function inflate(bytes) {
  let size = 0;
  const limit = new TransformStream({
    transform(chunk, next) {
      if ((size += chunk.length) > LARGEST_SCENE) throw new RangeError();
      next.enqueue(chunk);
    },
  });
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")).pipeThrough(limit);
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(await new Response(stream).arrayBuffer());
  } catch (error) {
    throw size > LARGEST_SCENE ? new RangeError() : error;
  }
}

export async function readLink() {
  const [query, fragment] = [new URLSearchParams(location.search), new URLSearchParams(location.hash.slice(1))];
  const kind = fragment.has("toml") ? "toml" : "setting";
  const packed = fragment.get(kind);
  const [scene, balls, backend] = ["scene", "balls", "backend"].map((key) => query.get(key));
  if (packed === null) return { scene, balls, backend };
  try {
    const binary = atob(packed.replaceAll("-", "+").replaceAll("_", "/"));
    return { scene, balls, backend, [kind]: await inflate(Uint8Array.from(binary, (letter) => letter.charCodeAt(0))) };
  } catch (error) {
    const isLarge = error instanceof RangeError;
    return { fault: isLarge ? `its scene is over the limit of ${LARGEST_SCENE >> 20} MiB` : "it is damaged, or was cut short" };
  }
}

export async function linkTo(query, text) {
  const page = location.origin + location.pathname + (query && `?${query}`);
  if (!text) return page;
  const scene = new Blob([text]);
  const bytes = new Uint8Array(await new Response(scene.stream().pipeThrough(new CompressionStream("deflate"))).arrayBuffer());
  const base64 = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  if (scene.size > LARGEST_SCENE || base64.length > LONGEST_LINK) {
    throw new Error("This scene is too large for a link. Save it, and send its file.");
  }
  return `${page}#${query ? "setting" : "toml"}=${base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "")}`;
}
