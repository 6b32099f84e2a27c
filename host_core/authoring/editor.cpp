#include "session.hpp"

namespace swapgate {

Editor::Editor(EditorOptions options) : options_(std::move(options)) {}
Editor::~Editor() = default;

template <class Start>
Ticket Editor::request(Start start) {
  const Ticket ticket = ++last_ticket_;
  start(Done([this, ticket](const Outcome& outcome) { events_.emplace_back(Answer{ticket, outcome}); }));
  return ticket;
}

Result<> Editor::settle_draft(Unsaved unsaved) {
  if (!session_ || draft() == saved() || unsaved == Unsaved::discard) return {};
  if (unsaved == Unsaved::save) return save();
  return fail("the draft of ", project().tuning.native(), " is not saved; save or discard it");
}

void Editor::end_session() {
  if (session_) session_->end();
  session_.reset();
}

// The two projects may share a tuning document, so it is read again once the draft is settled.
Result<> Editor::open(Project project, Unsaved unsaved) {
  if (project.build.host_target.empty() && options_.supervisor.host.empty()) {
    return fail("the project names no host; add the line host = \"TARGET\"");
  }
  auto tuning =
      read_tuning(project.tuning).and_then([&](const TuningDocument&) { return settle_draft(unsaved); }).and_then([&] {
        return read_tuning(project.tuning);
      });
  if (!tuning) return pass_on(tuning);
  auto next = std::make_unique<Session>(options_, std::move(project), std::move(*tuning), events_);
  if (auto watched = watches_ ? next->watch() : Result<>(); !watched) return watched;
  end_session();
  session_ = std::move(next);
  return {};
}

Result<> Editor::close(Unsaved unsaved) {
  return settle_draft(unsaved).map([&] { end_session(); });
}

Ticket Editor::reload() { return reload({}); }
Ticket Editor::reload(const os::Path& artifact) {
  return request([&](const Done& done) { session_->activate(artifact, false, done); });
}
Ticket Editor::restart() {
  return request([&](const Done& done) { session_->restart(done); });
}
Ticket Editor::restart(const os::Path& artifact) {
  return request([&](const Done& done) { session_->activate(artifact, true, done); });
}
void Editor::cancel_build() {
  if (Supervisor* supervisor = session_->link.supervisor()) supervisor->cancel_build();
}
Result<> Editor::watch() {
  return session_->watch().map([&] { watches_ = true; });
}
Ticket Editor::settle() {
  return request([&](const Done& done) { session_->settle(done); });
}

Ticket Editor::pause() {
  return request([&](const Done& done) { session_->set_playing(false, done); });
}
Ticket Editor::resume() {
  return request([&](const Done& done) { session_->set_playing(true, done); });
}
Ticket Editor::step(std::uint64_t frames) {
  return request(
      [&](const Done& done) { session_->link.request([&](Supervisor& each) { return each.step(frames); }, done); });
}
Ticket Editor::stop() {
  return request([&](const Done& done) { session_->stop(done); });
}
Ticket Editor::collect() {
  return request([&](const Done& done) { session_->link.request(&Supervisor::collect, done); });
}

Ticket Editor::read_properties() {
  return request([&](const Done& done) { session_->tuner.read(done); });
}
Ticket Editor::edit(std::vector<PropertyEdit> edits) {
  return request([&](const Done& done) { session_->tuner.edit(std::move(edits), done); });
}
Ticket Editor::undo() {
  return request([&](const Done& done) { session_->tuner.undo(done); });
}
Ticket Editor::redo() {
  return request([&](const Done& done) { session_->tuner.redo(done); });
}
Ticket Editor::replace_image(const std::string& name) {
  return request([&](const Done& done) { session_->replace_image(name, done); });
}

Result<> Editor::apply() { return session_->tuner.apply(); }
Result<> Editor::save(bool overwrites) { return session_->tuner.save(overwrites); }
Result<> Editor::revert() { return session_->tuner.revert(); }

const std::vector<Property>& Editor::properties() const { return session_->tuner.properties(); }
const Tuning& Editor::edits() const { return session_->tuner.edits(); }
const Tuning& Editor::draft() const { return session_->tuner.draft(); }
const Tuning& Editor::saved() const { return session_->tuner.saved(); }
const Project& Editor::project() const { return session_->project; }
const Supervisor* Editor::supervisor() const { return session_ ? session_->link.supervisor() : nullptr; }

// It may return early with no event.
std::vector<Event> Editor::wait(std::chrono::milliseconds timeout, std::vector<int> also) {
  if (session_) session_->wait(timeout, std::move(also));
  return std::exchange(events_, {});
}

}  // namespace swapgate
