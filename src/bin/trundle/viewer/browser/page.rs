//! What the page does for the viewer. `web/page/host.js` has the other side of each.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Wake, Waker};

use wasm_bindgen::prelude::wasm_bindgen;

#[wasm_bindgen(raw_module = "./host.js")]
extern "C" {
    /// All that has happened since the last call, as JSON.
    pub fn takeInput() -> String;
    /// What a frame has to say, as JSON.
    pub fn showOutput(json: &str);
    pub fn canSuspend() -> bool;
    pub fn wake();
    pub fn wakeAtNextFrame();
    pub fn pickFiles();
    pub fn download(name: &str, bytes: &[u8]);
    /// Puts a scene in the address and on the clipboard: a built-in one by its `query`, or else its text.
    pub fn shareLink(query: &str, text: &str);
    pub fn about() -> String;
    pub fn log(line: &str);
    pub fn crashed(cause: &str);
    pub fn newCopyKey() -> String;
    pub fn leftBehindKey() -> Option<String>;
    pub fn readCopy(key: &str) -> Option<String>;
    /// False if there is no room.
    pub fn writeCopy(key: &str, text: &str) -> bool;
    pub fn discardCopy(key: &str);
}

// This is a bare import, since a JavaScript shim between the two would keep the stack from being suspended.
// SAFETY: it takes and returns nothing. While it is suspended the page makes no other call that could suspend, so the
// callbacks that run meanwhile use the stack below this frame, and are over before it goes on.
#[allow(unsafe_code)]
#[link(wasm_import_module = "./host.js")]
unsafe extern "C" {
    /// Lets the browser run until [`wake`] is called.
    pub safe fn suspend();
}

/// To the viewer this blocks, and to the browser it does not.
pub fn block_on(mut future: Pin<&mut dyn Future<Output = ()>>) {
    struct Page;
    impl Wake for Page {
        fn wake(self: Arc<Self>) {
            wake();
        }
    }
    let waker = Waker::from(Arc::new(Page));
    while future.as_mut().poll(&mut Context::from_waker(&waker)).is_pending() {
        suspend();
    }
}
