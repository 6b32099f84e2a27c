#include "open_project.hpp"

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
  if (!open_ || draft() == saved() || unsaved == Unsaved::discard) return {};
  if (unsaved == Unsaved::save) return save();
  return fail(Failure::unsaved_draft, "the draft of ", os::text_of(project().tuning),
              " is not saved; save or discard it");
}

void Editor::end_project() {
  if (open_) open_->end();
  open_.reset();
}

// The two projects may share a tuning document, so it is read again once the draft is settled.
Result<> Editor::open(Project project, Unsaved unsaved) {
  if (project.build.host_target.empty() && project.host.empty() && options_.supervisor.host.empty()) {
    return fail(Failure::bad_document, "the project names no host; add the line host = \"TARGET\"");
  }
  auto tuning =
      read_tuning(project.tuning).and_then([&](const TuningDocument&) { return settle_draft(unsaved); }).and_then([&] {
        return read_tuning(project.tuning);
      });
  if (!tuning) return pass_on(tuning);
  auto next = std::make_unique<OpenProject>(options_, std::move(project), std::move(*tuning), events_);
  if (auto watched = watches_ ? next->watch() : Result<>(); !watched) return watched;
  end_project();
  open_ = std::move(next);
  return {};
}

Result<> Editor::close(Unsaved unsaved) {
  return settle_draft(unsaved).map([&] { end_project(); });
}

Ticket Editor::reload() { return reload({}); }
Ticket Editor::reload(const os::Path& artifact) {
  return request([&](const Done& done) { open_->activate(artifact, false, done); });
}
Ticket Editor::restart() {
  return request([&](const Done& done) { open_->restart(done); });
}
Ticket Editor::restart(const os::Path& artifact) {
  return request([&](const Done& done) { open_->activate(artifact, true, done); });
}
void Editor::cancel_build() {
  if (Supervisor* supervisor = open_->link.supervisor()) supervisor->cancel_build();
}
Result<> Editor::watch() {
  return open_->watch().map([&] { watches_ = true; });
}
Ticket Editor::settle() {
  return request([&](const Done& done) { open_->settle(done); });
}

Ticket Editor::pause() {
  return request([&](const Done& done) { open_->set_playing(false, done); });
}
Ticket Editor::resume() {
  return request([&](const Done& done) { open_->set_playing(true, done); });
}
Ticket Editor::step(std::uint64_t frames) {
  return request(
      [&](const Done& done) { open_->link.request([&](Supervisor& each) { return each.step(frames); }, done); });
}
Ticket Editor::stop() {
  return request([&](const Done& done) { open_->stop(done); });
}
Ticket Editor::collect() {
  return request([&](const Done& done) { open_->link.request(&Supervisor::collect, done); });
}

Ticket Editor::read_properties() {
  return request([&](const Done& done) { open_->tuner.read(done); });
}
Ticket Editor::edit(std::vector<PropertyEdit> edits) {
  return request([&](const Done& done) { open_->tuner.edit(std::move(edits), done); });
}
Ticket Editor::undo() {
  return request([&](const Done& done) { open_->tuner.undo(done); });
}
Ticket Editor::redo() {
  return request([&](const Done& done) { open_->tuner.redo(done); });
}
Ticket Editor::replace_image(const std::string& name) {
  return request([&](const Done& done) { open_->replace_image(name, done); });
}

Result<> Editor::apply() { return open_->tuner.apply(); }
Result<> Editor::save(bool overwrites) { return open_->tuner.save(overwrites); }
Result<> Editor::revert() { return open_->tuner.revert(); }

const std::vector<Property>& Editor::properties() const { return open_->tuner.properties(); }
const Tuning& Editor::edits() const { return open_->tuner.edits(); }
const Tuning& Editor::draft() const { return open_->tuner.draft(); }
const Tuning& Editor::saved() const { return open_->tuner.saved(); }
const Project& Editor::project() const { return open_->project; }
const Supervisor* Editor::supervisor() const { return open_ ? open_->link.supervisor() : nullptr; }

std::vector<Event> Editor::wait(std::chrono::milliseconds timeout, std::vector<Waitable> also) {
  if (open_) open_->wait(timeout, std::move(also));
  return std::exchange(events_, {});
}

}  // namespace swapgate
