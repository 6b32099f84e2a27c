//! The specimen as a Zig library, under the ABI of ../close-then-open/game_api.h.

const std = @import("std");

/// The usual handler would put its stack tracer into each generation, which takes most of the time to compile.
pub const panic = std.debug.no_panic;

/// SPECIMEN_WORLD_BYTES, aligned.
const World = [512]u64;
const Fault = ?[*:0]const u8;

extern fn specimen_reach(place: [*:0]const u8) Fault;
extern fn specimen_reset(world: *World) void;
extern fn specimen_attach(world: *World) void;
extern fn specimen_detach(world: *World) void;
extern fn specimen_begin_frame(world: *const World) Fault;
extern fn specimen_run_frame(world: *World, holdings: [*:0]const u8) void;

const Platform = extern struct {
    draw_text: *const fn (text: [*:0]const u8) callconv(.c) void,
};

const GameApi = extern struct {
    init: *const @TypeOf(init) = init,
    finalize: *const @TypeOf(finalize) = finalize,
    reload: *const @TypeOf(reload) = reload,
    unload: *const @TypeOf(unload) = unload,
    step: *const @TypeOf(step) = step,
};

export const GAME_API: GameApi = .{};

/// The C library's heap outlives the module, which one of Zig's own allocators in a static would not.
const allocator = std.heap.c_allocator;

fn init() callconv(.c) ?*World {
    if (specimen_reach("create") != null) return null;
    const world = allocator.create(World) catch return null;
    @memset(world, 0);
    specimen_reset(world);
    return world;
}

fn finalize(world: *World) callconv(.c) void {
    allocator.destroy(world);
}

fn reload(world: *World) callconv(.c) c_int {
    if (specimen_reach("restore") != null) return -1;
    specimen_attach(world);
    return 0;
}

fn unload(world: *World) callconv(.c) void {
    specimen_detach(world);
    _ = specimen_reach("destroy");
}

fn step(world: *World, platform: *const Platform) callconv(.c) c_int {
    if (specimen_begin_frame(world) != null) return -1;
    specimen_run_frame(world, "");
    platform.draw_text("frame");
    return 0;
}
