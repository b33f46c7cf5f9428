//! Waiting for the GPU. A desktop's thread may block, and a browser's may not.
//!
//! So every wait in the library is for one [`Download`], at a point from which its call can be made again. Where it may not block, it
//! fails with [`ErrorKind::WouldBlock`]. An async form then awaits that download, and calls again.

use std::cell::{Cell, RefCell};
use std::pin::{Pin, pin};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::task::{Poll, Waker};
use std::time::Duration;

use super::device::{Gpu, IS_BROWSER};
use crate::{Error, ErrorKind, Result};

/// Runs a future to its end, as a browser can by suspending the WebAssembly stack.
pub type Blocker = fn(Pin<&mut dyn Future<Output = ()>>);

thread_local! {
    static BLOCKER: Cell<Option<Blocker>> = const { Cell::new(None) };
    static IS_IN_ASYNC_CALL: Cell<bool> = const { Cell::new(false) };
    /// What the last call that would have blocked was waiting for.
    static AWAITED: RefCell<Option<(Gpu, Arc<Arrival>)>> = const { RefCell::new(None) };
}

/// Lets the blocking calls work in a browser.
pub fn set_blocker(blocker: Blocker) {
    BLOCKER.set(Some(blocker));
}

pub fn may_block() -> bool {
    !IS_IN_ASYNC_CALL.get() && (!IS_BROWSER || BLOCKER.get().is_some())
}

/// Makes a call again and again, each time that what it was waiting for has arrived.
pub async fn retry<T>(mut call: impl FnMut() -> Result<T>) -> Result<T> {
    /// A panic in the call must not leave the thread unable to block.
    struct Restore(bool);
    impl Drop for Restore {
        fn drop(&mut self) {
            IS_IN_ASYNC_CALL.set(self.0);
        }
    }
    loop {
        let outcome = {
            let _restore = Restore(IS_IN_ASYNC_CALL.replace(true));
            call()
        };
        match AWAITED.take().filter(|_| outcome.as_ref().is_err_and(|error| error.kind() == ErrorKind::WouldBlock)) {
            Some((gpu, arrival)) => arrival.come(&gpu).await?,
            None => return outcome,
        }
    }
}

/// For a call that has done its part without what it would have waited for.
pub fn unless_blocked(outcome: Result<()>) -> Result<()> {
    outcome.or_else(|error| if error.kind() == ErrorKind::WouldBlock { Ok(()) } else { Err(error) })
}

#[derive(Debug)]
struct Arrival {
    submission: wgpu::SubmissionIndex,
    outcome: OnceLock<std::result::Result<(), wgpu::BufferAsyncError>>,
    waker: Mutex<Option<Waker>>,
}

impl Arrival {
    async fn come(&self, gpu: &Gpu) -> Result<()> {
        std::future::poll_fn(|context| {
            *self.waker.lock().unwrap_or_else(PoisonError::into_inner) = Some(context.waker().clone());
            // On a desktop, callbacks run only while someone polls the device. A short wait keeps that from spinning.
            if !IS_BROWSER {
                let (submission_index, timeout) = (Some(self.submission.clone()), Some(Duration::from_millis(1)));
                _ = gpu.guard(|| gpu.device.poll(wgpu::PollType::Wait { submission_index, timeout }))?;
                context.waker().wake_by_ref();
            }
            if self.outcome.get().is_some() { Poll::Ready(Ok(())) } else { Poll::Pending }
        })
        .await
    }
}

/// A buffer on its way to the host.
#[derive(Debug)]
pub struct Download {
    pub buffer: wgpu::Buffer,
    arrival: Arc<Arrival>,
}

impl Download {
    /// Call this after submitting the copy into `buffer`.
    pub fn start(buffer: wgpu::Buffer, submission: wgpu::SubmissionIndex) -> Self {
        let arrival = Arc::new(Arrival { submission, outcome: OnceLock::new(), waker: Mutex::default() });
        let sender = arrival.clone();
        buffer.map_async(wgpu::MapMode::Read, .., move |result| {
            _ = sender.outcome.set(result);
            sender.waker.lock().unwrap_or_else(PoisonError::into_inner).take().into_iter().for_each(Waker::wake);
        });
        Self { buffer, arrival }
    }

    /// Sends so many bytes on their way, once `copy` has put them in a buffer.
    pub fn of(gpu: &Gpu, size: u64, copy: impl FnOnce(&mut wgpu::CommandEncoder, &wgpu::Buffer)) -> Result<Self> {
        gpu.guard(|| {
            let staging = gpu.buffer("download", size, wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST);
            let mut encoder = gpu.device.create_command_encoder(&Default::default());
            copy(&mut encoder, &staging);
            Self::start(staging, gpu.submit(encoder))
        })
    }

    pub fn of_buffer(gpu: &Gpu, buffer: &wgpu::Buffer) -> Result<Self> {
        Self::of(gpu, buffer.size(), |encoder, staging| {
            encoder.copy_buffer_to_buffer(buffer, 0, staging, 0, buffer.size())
        })
    }

    pub fn is_ready(&self) -> bool {
        self.arrival.outcome.get().is_some()
    }

    pub fn wait(&self, gpu: &Gpu) -> Result<()> {
        // Another thread's poll may be about to run the callback, so one wait is not always enough.
        while !self.is_ready() {
            if !may_block() {
                AWAITED.set(IS_IN_ASYNC_CALL.get().then(|| (gpu.clone(), self.arrival.clone())));
                let advice = "use its async form, or make it inside `Simulation::call_async`";
                return Err(Error::new(
                    ErrorKind::WouldBlock,
                    format!("this call would wait for the GPU, which a browser cannot; {advice}"),
                ));
            } else if let Some(block_on) = BLOCKER.get() {
                block_on(pin!(async { _ = self.arrival.come(gpu).await }));
            } else {
                gpu.poll(Some(self.arrival.submission.clone()))?;
                std::thread::yield_now();
            }
        }
        Ok(())
    }

    /// The contents, once they are ready. The buffer is then free for another use.
    pub fn take<T: bytemuck::Pod>(&self, gpu: &Gpu) -> Result<Vec<T>> {
        if let Some(Err(cause)) = self.arrival.outcome.get() {
            // A lost device says more of the cause.
            return gpu.guard(|| ()).and(Err(Error::device(cause)));
        }
        gpu.guard(|| {
            let contents = self.buffer.get_mapped_range(..).map(|view| bytemuck::pod_collect_to_vec(&view));
            self.buffer.unmap();
            contents.map_err(Error::device)
        })?
    }

    /// Waits for the contents, and frees the buffer. A browser would do that only when it next collects its garbage.
    pub fn finish<T: bytemuck::Pod>(&self, gpu: &Gpu) -> Result<Vec<T>> {
        let contents = self.wait(gpu).and_then(|()| self.take(gpu))?;
        gpu.guard(|| self.buffer.destroy()).map(|()| contents)
    }
}
