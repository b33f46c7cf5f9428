//! The viewer in a page. `web/page/main.js` calls [`open_canvas`] and [`open_link`], and then [`turn`] for each frame.
//!
//! The viewer waits for the GPU here as it does on a desktop. The browser suspends the call meanwhile, by WebAssembly's JavaScript
//! Promise Integration. A browser that cannot do that, like one with no WebGPU, takes the steps on the CPU.

mod input;
mod links;
mod page;
mod services;
mod viewer;

use std::cell::{Cell, RefCell};
use std::time::Duration;

use input::{Happening, Input};
use links::Link;
pub use links::share;
use serde_json::json;
pub use services::{Job, SpareCopy, about, browse};
use trundle::internal::{Gpu, staged_file, waiting};
use trundle::{Backend, Error, ErrorKind, Result};
use wasm_bindgen::prelude::{JsError, wasm_bindgen};
use web_time::Instant;
use wgpu::web_sys::HtmlCanvasElement;

use super::screen::{Screen, no_display};
use super::state::{Command, Question, ViewerState};
use super::{DEFAULT_SCENE, Plan, Source, Work, show::Show};

/// How often a job draws a frame.
const BREATH: Duration = Duration::from_millis(400);

/// For this long after any input there are a few more frames, in which what it has changed is kept.
const AFTERMATH: Duration = Duration::from_millis(1200);

thread_local! {
    static PAGE: RefCell<Page> = RefCell::default();
    static JOB: Cell<Option<Work>> = const { Cell::new(None) };
}

pub struct Target {
    canvas: HtmlCanvasElement,
    instance: wgpu::Instance,
}

impl Target {
    pub fn surface(&self) -> Result<wgpu::Surface<'static>> {
        self.instance.create_surface(wgpu::SurfaceTarget::Canvas(self.canvas.clone())).map_err(no_display)
    }

    pub fn before_present(&self) {}
}

#[derive(Default)]
struct Page {
    /// The first, or one in place of a lost one, for the next turn to take up.
    new_screen: Option<Screen>,
    link: Link,
    gpu: Option<Gpu>,
    show: Option<Show>,
    last_input: Option<Instant>,
    state: Option<ViewerState>,
    modifiers: egui::Modifiers,
}

/// Opens a GPU on a canvas that has no context yet: by WebGPU, or else by WebGL2.
#[wasm_bindgen(js_name = openCanvas)]
pub async fn open_canvas(canvas: HtmlCanvasElement, is_webgpu: bool) -> std::result::Result<(), JsError> {
    std::panic::set_hook(Box::new(|panic| page::crashed(&panic.to_string())));
    staged_file::set_receiver(|name, bytes| {
        page::download(name, bytes);
        // A scene that has been saved can be read again.
        name.ends_with(".toml").then(|| staged_file::give(name.as_ref(), bytes));
    });
    if page::canSuspend() {
        waiting::set_blocker(page::block_on);
    }
    let backends = if is_webgpu { wgpu::Backends::BROWSER_WEBGPU } else { wgpu::Backends::GL };
    let descriptor = wgpu::InstanceDescriptor {
        backends,
        flags: wgpu::InstanceFlags::empty(),
        ..wgpu::InstanceDescriptor::new_without_display_handle()
    };
    let target = Target { canvas, instance: wgpu::Instance::new(descriptor) };
    let (surface, power_preference) = (target.surface()?, wgpu::PowerPreference::HighPerformance);
    let options =
        wgpu::RequestAdapterOptions { power_preference, compatible_surface: Some(&surface), ..Default::default() };
    let adapter = target.instance.request_adapter(&options).await.map_err(no_display)?;
    let screen = Screen::open(target, surface, &adapter).await?;
    PAGE.with_borrow_mut(|page| page.new_screen = Some(screen));
    Ok(())
}

/// Says what the address asks for, as the JSON of a [`Link`].
#[wasm_bindgen(js_name = openLink)]
pub fn open_link(json: &str) -> std::result::Result<(), JsError> {
    let link = serde_json::from_str(json)?;
    PAGE.with_borrow_mut(|page| page.link = link);
    Ok(())
}

/// Makes a file that the user has picked or dropped readable.
#[wasm_bindgen(js_name = giveFile)]
pub fn give_file(name: &str, bytes: &[u8]) {
    staged_file::give(name.as_ref(), bytes);
}

/// Makes a frame, and runs any job that this has begun.
#[wasm_bindgen]
pub fn turn() {
    frame();
    if let Some(work) = JOB.take() {
        let last = Cell::new(Instant::now());
        let breathe = || {
            if page::canSuspend() && last.get().elapsed() > BREATH {
                frame();
                page::wakeAtNextFrame();
                page::suspend();
                last.set(Instant::now());
            }
        };
        work(&breathe);
        frame();
    }
}

fn frame() {
    let output = PAGE.with_borrow_mut(|page| page.frame().unwrap_or_else(|error| page.after_failure(error)));
    page::showOutput(&output.to_string());
}

impl Page {
    /// The page finds another GPU for one that has failed. Any other failure, such as a lack of memory, stops only the run.
    fn after_failure(&mut self, error: Error) -> serde_json::Value {
        let is_lost = self.gpu.as_ref().is_some_and(|gpu| gpu.guard(|| ()).is_err());
        match &mut self.state {
            Some(state) if !is_lost && self.show.is_some() && state.run.failure.is_none() => {
                state.run.failure = Some(error);
                json!({ "delay": 0 })
            }
            _ => {
                self.show = None;
                json!({ if is_lost || error.kind() == ErrorKind::Device { "lost" } else { "failure" }: error.to_string() })
            }
        }
    }

    /// A link that does not open gives way to the default scene, and a notice that says why.
    fn first_state(&mut self, screen: &Screen) -> Result<ViewerState> {
        let open = |(source, backend)| {
            let (adapter, coloring) = Default::default();
            let plan = Plan {
                source,
                may_shrink: true,
                backend,
                adapter,
                paused: false,
                has_timeline: true,
                coloring,
                tell: page::log,
            };
            ViewerState::open(plan, &screen.gpu)
        };
        let mut state = self.link.wishes().and_then(open).or_else(|error| {
            let mut state = open((Source::named(DEFAULT_SCENE), Backend::Auto))?;
            state.report(Err(Error::new(
                error.kind(),
                format!("This link does not open: {error}. Pick a scene, or build one."),
            )));
            Ok::<_, Error>(state)
        })?;
        if let Some(Question::Recover(copy)) = state.question.take_if(|_| self.link.is_reloaded) {
            let outcome = state.recover(copy);
            state.report(outcome);
        }
        Ok(state)
    }

    fn take_up(&mut self, screen: Screen) -> Result<()> {
        (self.show, self.gpu) = (None, Some(screen.gpu.clone()));
        match &mut self.state {
            Some(state) => state.revive(&screen.gpu)?,
            None => self.state = Some(self.first_state(&screen)?),
        }
        Show::new(screen).map(|show| self.show = Some(show))
    }

    fn frame(&mut self) -> Result<serde_json::Value> {
        self.new_screen.take().map_or(Ok(()), |screen| self.take_up(screen))?;
        let (Some(show), Some(state)) = (&mut self.show, &mut self.state) else { return Ok(json!({})) };
        let mut input: Input =
            serde_json::from_str(&page::takeInput()).map_err(|cause| crate::bad_input(cause.to_string()))?;
        if input.was_hidden {
            state.run.pacing.rest();
        }
        self.last_input = (!input.events.is_empty()).then(Instant::now).or(self.last_input);
        let (zoom, mut events) = (show.context.zoom_factor(), Vec::new());
        for happening in std::mem::take(&mut input.events) {
            match happening {
                // A file is never taken for the built-in scene of its name.
                Happening::Open { name } => state.obey(Command::Open(format!("./{name}").into())),
                Happening::Notice { text, bad } => state.say(text, bad),
                other => events.extend(other.for_egui(&mut self.modifiers, zoom)),
            }
        }
        state.check_for_changes();
        let size = input.size.clamp(glam::UVec2::ONE, glam::UVec2::splat(show.screen.longest_side()));
        let mut raw = input.raw(size, zoom, show.screen.longest_side());
        raw.events = show.backlog.next_frame(events, &show.context);
        let (output, delay) = show.frame(state, raw, size)?;
        let copied = output
            .commands
            .iter()
            .find_map(|it| if let egui::OutputCommand::CopyText(text) = it { Some(text) } else { None });
        let is_recent = self.last_input.is_some_and(|time| time.elapsed() < AFTERMATH);
        let delay = if is_recent || state.loading.is_some() { delay.min(AFTERMATH / 3) } else { delay };
        Ok(json!({
            "delay": (delay < Duration::MAX).then_some(delay.as_secs_f64()),
            "status": state.status(),
            "isRunning": !state.is_still(),
            "title": format!("{}{} · Trundle", state.run.source.short_name(), if state.has_unsaved_work() { "*" } else { "" }),
            "isAtRisk": state.is_at_risk(),
            "isTyping": output.ime.is_some(),
            "cursor": format!("{:?}", output.cursor_icon),
            "copied": copied,
        }))
    }
}
