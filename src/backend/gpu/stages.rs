//! The compute stages: their sources, what they bind, and their dispatch.

use super::abi::{CELLS_PER_THREAD, Params, WORKGROUP};
use super::buffers::{Banks, Buffers};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stage {
    Step,
    MoveBodies,
    Count,
    Scan,
    Scatter,
    Link,
    Carry,
    FindParts,
    Edit,
    Block,
    Admit,
    Watch,
    Pick,
    Measure,
    Survey,
    Rescale,
    Instances,
    Readouts,
    Act,
    Seat,
    Gauge,
    Mark,
    Strokes,
}

/// One dispatch of a stage.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Dispatch {
    pub stage: Stage,
    /// The banks that were current before the op. They stay the same for all stages of a rebuild.
    pub banks: Banks,
    pub page: usize,
    /// The page that a rebuild carries histories from.
    pub old_page: usize,
}

/// Joins files of `shaders/`. Each of the leading words stands for the shared files that a kind of stage needs.
/// They are joined as the program runs, so that it holds each file only once.
macro_rules! sources {
    (positions, $($more:tt)*) => { sources!("shared/common", "shared/fixed", $($more)*) };
    (zones, $($more:tt)*) => { sources!(positions, "shared/sums", "shared/events", "shared/zones", $($more)*) };
    (motion, $($more:tt)*) => { sources!(zones, "shared/walls", "step/fields", "step/floor", "step/travel", "step/sleep", $($more)*) };
    (contacts, $($more:tt)*) => { sources!(motion, "shared/lists", "machine/ties", "step/law", "step/contacts", $($more)*) };
    (machine, $($more:tt)*) => {
        sources!(zones, "shared/walls", "shared/body", "machine/ties", "machine/loads", "machine/poses", "machine/joints", "machine/bars", $($more)*)
    };
    ($($file:literal),*) => { [$(include_str!(concat!("../../../shaders/", $file, ".wgsl")),)*].concat() };
}

/// A storage buffer that a stage binds. The new ones are those of the bank that is not current before the op.
#[derive(Clone, Copy, Debug)]
pub enum Binding {
    Places,
    Motions,
    Cold,
    Lists,
    NewPlaces,
    NewMotions,
    NewCold,
    NewLists,
    Sort,
    Bodies,
    Loads,
    Strokes,
    Answers,
    Instances,
    Readouts,
}

impl Stage {
    /// The stages that every frame needs come first, up to `Instances`.
    pub const ALL: [Self; 23] = {
        use Stage::*;
        [
            Act, Step, MoveBodies, Mark, Count, Scan, Scatter, Link, FindParts, Seat, Survey, Rescale, Strokes,
            Instances, Carry, Edit, Pick, Watch, Block, Admit, Readouts, Gauge, Measure,
        ]
    };

    /// The buffers that it reads, and then those that it may write, in the order of its shader's group 1.
    pub fn bindings(self) -> [&'static [Binding]; 2] {
        use Binding::*;
        match self {
            Self::Step => [&[Places, Motions], &[NewPlaces, NewMotions, Cold, Lists, Loads]],
            Self::Count => [&[Places, Cold], &[Sort]],
            Self::Scan => [&[], &[Sort]],
            Self::Scatter => [&[Places, Cold], &[NewPlaces, NewCold, Sort]],
            Self::Link => [&[NewPlaces, Motions, NewCold, Sort, Lists], &[NewMotions, NewLists]],
            Self::Carry => [&[NewPlaces, Sort, Lists], &[NewLists]],
            Self::MoveBodies => [&[], &[NewPlaces, NewMotions, Cold, Bodies, Loads]],
            Self::Act | Self::Seat | Self::Gauge | Self::Mark => [&[Places, Motions, Cold], &[Bodies, Loads]],
            Self::Strokes => [&[Places, Motions, Cold], &[Bodies, Loads, Strokes]],
            Self::FindParts => [&[NewPlaces, NewCold], &[Bodies]],
            Self::Edit => [&[], &[Places, Motions, Cold, Bodies]],
            Self::Block | Self::Admit => [&[], &[Places, Motions, Cold]],
            Self::Watch | Self::Pick => [&[Places, Motions, Cold], &[Answers]],
            Self::Measure => [&[Places, Motions, Cold], &[Lists, Bodies, Answers]],
            Self::Survey => [&[Places, Motions, Cold], &[Lists, Answers]],
            Self::Rescale => [&[Places, Motions, Cold], &[Lists]],
            Self::Instances => [&[Places, Cold], &[Instances]],
            Self::Readouts => [&[Places, Motions, Cold], &[Lists, Readouts]],
        }
    }

    /// Whether a scene has any work for it.
    pub fn is_needed(self, params: &Params) -> bool {
        match self {
            Self::MoveBodies => params.bodies > 0,
            Self::FindParts => params.machine_at > 2 * params.bodies || params.members > params.member_bodies,
            Self::Act | Self::Strokes => params.segments + params.joints > 0,
            Self::Seat => params.member_bodies > 0,
            Self::Gauge => params.members > 0,
            Self::Mark => params.segments > 0,
            _ => true,
        }
    }

    /// Whether it binds one page of the lists, or of what is drawn, at a time.
    fn is_by_page(self) -> bool {
        use Stage::*;
        matches!(self, Step | Link | Carry | Measure | Survey | Rescale | Instances | Readouts)
    }

    /// The WGSL and its entry point.
    pub fn source(self) -> (String, &'static str) {
        match self {
            Self::Step => (sources!(contacts, "machine/loads", "step/step"), "main"),
            Self::MoveBodies => (
                sources!(
                    motion,
                    "shared/body",
                    "machine/ties",
                    "machine/loads",
                    "machine/move_members",
                    "step/move_bodies"
                ),
                "main",
            ),
            Self::Act => (sources!(machine, "step/law", "machine/bar_contacts", "machine/machine"), "act"),
            Self::Seat => (Self::Act.source().0, "seat"),
            Self::Gauge => (Self::Act.source().0, "gauge"),
            Self::Mark => (Self::Act.source().0, "mark"),
            Self::Strokes => (sources!(machine, "machine/strokes"), "main"),
            Self::Count => (sources!(positions, "neighbours/grid", "neighbours/count"), "main"),
            Self::Scan => (sources!("shared/common", "neighbours/grid", "neighbours/scan"), "main"),
            Self::Scatter => (sources!(positions, "neighbours/grid", "neighbours/scatter"), "main"),
            Self::Link => (
                sources!(
                    positions,
                    "neighbours/grid",
                    "shared/walls",
                    "shared/lists",
                    "machine/ties",
                    "neighbours/carry",
                    "neighbours/link"
                ),
                "main",
            ),
            Self::Carry => {
                (sources!("shared/common", "shared/lists", "neighbours/carry", "neighbours/carry_page"), "main")
            }
            Self::FindParts => (sources!("shared/common", "machine/ties", "neighbours/find_parts"), "main"),
            Self::Edit => (sources!(zones, "shared/body", "step/edit"), "main"),
            Self::Block => (sources!(zones, "step/arrive"), "block"),
            Self::Admit => (Self::Block.source().0, "admit"),
            Self::Watch => (sources!(positions, "query/ask"), "watch"),
            Self::Pick => (Self::Watch.source().0, "pick"),
            Self::Measure => (sources!(contacts, "shared/body", "query/totals", "query/measure"), "main"),
            Self::Survey => (sources!(contacts, "query/totals", "query/survey"), "main"),
            Self::Rescale => (sources!(contacts, "step/rescale"), "main"),
            Self::Instances => (sources!(positions, "shared/drawn", "query/instances"), "main"),
            Self::Readouts => (sources!(contacts, "shared/drawn", "query/readouts"), "main"),
        }
    }

    /// A ball may come from any page into any other, so history is carried for each pair of them. [`Stage::Link`] does that from the first.
    pub fn dispatches(self, banks: Banks, pages: usize) -> impl Iterator<Item = Dispatch> {
        let turns = match self {
            Self::Carry => pages..pages * pages,
            _ if self.is_by_page() => 0..pages,
            _ => 0..1,
        };
        turns.map(move |turn| Dispatch { stage: self, banks, page: turn % pages, old_page: turn / pages })
    }
}

impl Dispatch {
    pub fn buffer(self, binding: Binding, buffers: &Buffers) -> &wgpu::Buffer {
        let Self { stage, banks, page, old_page } = self;
        let lists =
            &buffers.lists[banks.lists][if matches!(stage, Stage::Link | Stage::Carry) { old_page } else { page }];
        let new_lists = &buffers.lists[banks.lists ^ 1][page];
        match binding {
            Binding::Places => &buffers.places[banks.state],
            Binding::Motions => &buffers.motions[banks.state],
            Binding::Cold => &buffers.cold[banks.lists],
            Binding::Lists => &lists.buffer,
            Binding::NewPlaces => &buffers.places[banks.state ^ 1],
            Binding::NewMotions => &buffers.motions[banks.state ^ 1],
            Binding::NewCold => &buffers.cold[banks.lists ^ 1],
            Binding::NewLists => &new_lists.buffer,
            Binding::Sort => &buffers.sort,
            Binding::Bodies => &buffers.bodies,
            Binding::Loads => &buffers.loads,
            Binding::Strokes => &buffers.strokes,
            Binding::Answers => &buffers.answers,
            Binding::Instances => &buffers.instances[page],
            Binding::Readouts => &buffers.readouts[page],
        }
    }

    pub fn threads(self, params: &Params) -> u32 {
        match self.stage {
            Stage::Scan => params.cell_count.div_ceil(CELLS_PER_THREAD),
            Stage::Admit => WORKGROUP,
            Stage::MoveBodies => params.bodies,
            Stage::Act | Stage::Gauge | Stage::Strokes => params.segments + params.member_bodies + params.joints,
            Stage::Seat | Stage::Mark => params.segments + params.member_bodies,
            stage if stage.is_by_page() => params.balls_in_page(self.page),
            _ => params.balls,
        }
    }
}
