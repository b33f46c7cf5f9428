// What a ball's own stages need to know of the machine. `src/model/machine.rs` is the twin.

const NO_MEMBER = 0xffffffffu;
// A joint's rows in the `bodies` buffer: its `JointState`, and in the last word its energy when that was last asked for.
const JOINT_STATE_ROWS = 2u;

// A body's rows in the tables: its hold; its bars' springs and their material; and the range of its segments.
const DRIVE_ROWS = 3u;

fn drive_row(member: u32) -> u32 {
    return params.drives_at + DRIVE_ROWS * member;
}

fn held_axes(member: u32) -> vec3<bool> {
    return (vec3(world.tables[drive_row(member)].w) & vec3(1u, 2u, 4u)) != vec3(0u);
}

fn segments_of(member: u32) -> vec2<u32> {
    return world.tables[drive_row(member) + 2u].xy;
}

// The member that a ball is, or is a part of.
fn member_of(index: u32) -> u32 {
    if !HAS_TIES {
        return NO_MEMBER;
    }
    return cold[index * COLD_ROWS + MOTION_ROWS].id - 1u;
}

// A member's row in the tables holds its count of joints, the range of those that it is pinned to, and its pin to the world.
fn are_joined(member: u32, other: u32) -> bool {
    if member == NO_MEMBER || member == other {
        return member == other;
    }
    let range = world.tables[params.members_at + member].yz;
    for (var rank = range.x; rank < range.y; rank++) {
        if table_word(params.pinned_at, rank) == other {
            return true;
        }
    }
    return false;
}
