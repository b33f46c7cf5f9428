//! `trundle adapters`

use trundle::Result;
use trundle::internal::{AdapterChoice, device, most_balls};

use super::report::{Report, adapter_json};

pub fn execute() -> Result<Report> {
    let instance = device::headless_instance()?;
    let (mut text, mut entries) = (String::new(), Vec::new());
    for adapter in device::adapters(&instance) {
        let (info, limits) = (adapter.get_info(), adapter.limits());
        let shortfall = device::shortfall(&info, &limits);
        let balls = if shortfall.is_some() { 0 } else { most_balls(&limits, 1) };
        let has_timestamps = adapter.features().contains(wgpu::Features::TIMESTAMP_QUERY);
        let mut entry = adapter_json(&info);
        text += &format!(
            "{}\n  driver      {}\n  limits      {} storage buffers of {} MiB, {} timestamps\n  most balls  {}\n",
            device::describe(&info),
            entry["driver"].as_str().unwrap_or_default(),
            limits.max_storage_buffers_per_shader_stage,
            limits.max_storage_buffer_binding_size >> 20,
            if has_timestamps { "with" } else { "no" },
            shortfall.map_or(format!("{balls}, if its memory allows"), |shortfall| format!("none: it {shortfall}")),
        );
        entry["storage_buffers"] = limits.max_storage_buffers_per_shader_stage.into();
        entry["storage_buffer_bytes"] = limits.max_storage_buffer_binding_size.into();
        entry["timestamps"] = has_timestamps.into();
        entry["max_balls"] = balls.into();
        entries.push(entry);
    }
    if entries.is_empty() {
        AdapterChoice::default().pick(&instance, None)?;
    }
    Ok(Report::new(text, entries.into()))
}
