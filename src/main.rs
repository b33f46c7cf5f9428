//! The `trundle` program.

#[global_allocator]
static ALLOCATOR: trundle::ProgramAllocator = trundle::ProgramAllocator;

fn main() -> std::process::ExitCode {
    trundle::program_main()
}
