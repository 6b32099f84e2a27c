#include "support/attempt.hpp"

namespace swapgate {

std::string_view name_of(Failure code) {
  switch (code) {
    case Failure::none: return "none";
    case Failure::other: return "other";
    case Failure::system: return "system";
    case Failure::not_found: return "not-found";
    case Failure::out_of_memory: return "out-of-memory";
    case Failure::over_limit: return "over-limit";
    case Failure::damaged: return "damaged";
    case Failure::invalid_request: return "invalid-request";
    case Failure::nothing_running: return "nothing-running";
    case Failure::busy: return "busy";
    case Failure::called_off: return "called-off";
    case Failure::dry_run_ended: return "dry-run-ended";
    case Failure::not_a_library: return "not-a-library";
    case Failure::file_changing: return "file-changing";
    case Failure::wrong_identity: return "wrong-identity";
    case Failure::missing_entry: return "missing-entry";
    case Failure::cannot_unload: return "cannot-unload";
    case Failure::banned: return "banned";
    case Failure::bad_table: return "bad-table";
    case Failure::module_failed: return "module-failed";
    case Failure::denied_while_staging: return "denied-while-staging";
    case Failure::job_runs_on: return "job-runs-on";
    case Failure::host_died: return "host-died";
    case Failure::host_spoilt: return "host-spoilt";
    case Failure::host_rebuilt: return "host-rebuilt";
    case Failure::bad_schema: return "bad-schema";
    case Failure::bad_state: return "bad-state";
    case Failure::state_unread: return "state-unread";
    case Failure::needs_migration: return "needs-migration";
    case Failure::migration_failed: return "migration-failed";
    case Failure::build_failed: return "build-failed";
    case Failure::bad_document: return "bad-document";
    case Failure::bad_image: return "bad-image";
    case Failure::bad_value: return "bad-value";
    case Failure::conflict: return "conflict";
    case Failure::unsaved_draft: return "unsaved-draft";
    case Failure::cannot_cross: return "cannot-cross";
    case Failure::needs_debug_info: return "needs-debug-info";
    case Failure::pointer_lost: return "pointer-lost";
  }
  return "";
}

std::string_view name_of(Verdict verdict) {
  switch (verdict) {
    case Verdict::ok: return "ok";
    case Verdict::refused: return "refused";
    case Verdict::restart_required: return "restart-required";
    case Verdict::host_failed: return "host-failed";
    case Verdict::busy: return "busy";
    case Verdict::superseded: return "superseded";
    case Verdict::cancelled: return "cancelled";
  }
  return "";
}

std::string_view name_of(Step step) {
  switch (step) {
    case Step::none: return "none";
    case Step::build: return "build";
    case Step::verify: return "verify";
    case Step::rehearse: return "rehearse";
    case Step::load: return "load";
    case Step::quiesce: return "quiesce";
    case Step::checkpoint: return "checkpoint";
    case Step::migrate: return "migrate";
    case Step::stage: return "stage";
    case Step::validate: return "validate";
    case Step::commit: return "commit";
    case Step::retire: return "retire";
    case Step::unload: return "unload";
    case Step::frame: return "frame";
    case Step::callback: return "callback";
    case Step::job: return "job";
    case Step::edit: return "edit";
  }
  return "";
}

std::string_view name_of(Topic topic) {
  switch (topic) {
    case Topic::log: return "log";
    case Topic::leak: return "leak";
    case Topic::resident: return "resident";
    case Topic::misuse: return "misuse";
    case Topic::waiting: return "waiting";
    case Topic::crash: return "crash";
    case Topic::quit: return "quit";
    case Topic::halted: return "halted";
    case Topic::journal: return "journal";
    case Topic::command: return "command";
    case Topic::status: return "status";
  }
  return "";
}

std::string_view name_of(Reason reason) {
  switch (reason) {
    case Reason::none: return "none";
    case Reason::destroy_failed: return "destroy-failed";
    case Reason::threads_uncounted: return "threads-uncounted";
    case Reason::thread_running: return "thread-running";
    case Reason::key_in_use: return "key-in-use";
    case Reason::signal_handler: return "signal-handler";
    case Reason::kept_by_loader: return "kept-by-loader";
    case Reason::descriptor_open: return "descriptor-open";
    case Reason::not_given_back: return "not-given-back";
    case Reason::late_call: return "late-call";
    case Reason::foreign_block: return "foreign-block";
    case Reason::bad_checkpoint: return "bad-checkpoint";
    case Reason::frame_call: return "frame-call";
    case Reason::job_call: return "job-call";
    case Reason::migration: return "migration";
    case Reason::unnoted_extension: return "unnoted-extension";
    case Reason::state_changed: return "state-changed";
    case Reason::stale_reference: return "stale-reference";
    case Reason::state_stuck: return "state-stuck";
    case Reason::host_replaced: return "host-replaced";
  }
  return "";
}

std::string_view explain_residence(Reason reason) {
  switch (reason) {
    case Reason::destroy_failed: return "its destroy failed";
    case Reason::threads_uncounted: return "its threads could not be counted";
    case Reason::thread_running: return "a thread that it started is still running";
    case Reason::key_in_use: return "a pthread key that it created is still in use";
    case Reason::signal_handler: return "a signal handler still points into it";
    case Reason::kept_by_loader: return "the loader keeps it; the usual cause is a thread_local with a destructor";
    case Reason::none:
    case Reason::descriptor_open:
    case Reason::not_given_back:
    case Reason::late_call:
    case Reason::foreign_block:
    case Reason::bad_checkpoint:
    case Reason::frame_call:
    case Reason::job_call:
    case Reason::migration:
    case Reason::unnoted_extension:
    case Reason::state_changed:
    case Reason::stale_reference:
    case Reason::state_stuck:
    case Reason::host_replaced: break;
  }
  return "";
}

}  // namespace swapgate
