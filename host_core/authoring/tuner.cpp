#include "tuner.hpp"

#include <algorithm>

#include "runtime/live_editing/messages.hpp"

namespace swapgate {
namespace {

constexpr std::size_t undo_limit = 1000;

}  // namespace

void Tuner::enqueue(std::function<void(Done)> work, Done done) {
  queue_.emplace_back(std::move(work), std::move(done));
  if (queue_.size() == 1) run_next();
}

void Tuner::run_next() {
  const auto work = std::move(queue_.front().first);
  work([this](const Outcome& outcome) {
    const Done done = std::move(queue_.front().second);
    queue_.pop_front();
    const bool has_more = !queue_.empty();
    done(outcome);
    if (has_more) run_next();
  });
}

const Property* Tuner::find(std::uint32_t id) const {
  const auto found = std::ranges::find(properties_, id, &Property::id);
  return found != properties_.end() ? &*found : nullptr;
}

void Tuner::fetch(std::vector<Property> so_far, const Done& done) {
  const std::string request = concat("read ", so_far.size());
  link_.ask(SWG_PROPERTIES_ID, request, [this, so_far = std::move(so_far), done](const Outcome& outcome) mutable {
    if (!outcome.ok()) return done(outcome);
    auto page = property_wire::decode_properties(outcome.cause);
    if (!page) return done(refusal(Step::edit, page.error()));
    std::ranges::copy(*page, std::back_inserter(so_far));
    if (!page->empty()) return fetch(std::move(so_far), done);
    properties_ = std::move(so_far);
    done({});
  });
}

void Tuner::read(Done done) {
  enqueue([this](const Done& finish) { fetch({}, finish); }, std::move(done));
}

void Tuner::send(const std::vector<PropertyEdit>& edits, const Done& done) {
  std::string request = "edit ";
  for (const PropertyEdit& edit : edits) request += property_wire::encode(edit);
  link_.ask(SWG_PROPERTIES_ID, request,
            [this, done](const Outcome& outcome) { fetch({}, [outcome, done](const Outcome&) { done(outcome); }); });
}

void Tuner::remember(Change change) {
  undoable_.push_back(std::move(change));
  if (undoable_.size() > undo_limit) undoable_.pop_front();
  redoable_.clear();
}

// An edit that is not stale was made from the values last read, so those are what an undo goes back to.
void Tuner::edit(std::vector<PropertyEdit> edits, Done done) {
  const auto work = [this, edits = std::move(edits)](const Done& finish) {
    Change back;
    for (const PropertyEdit& edit : edits) {
      const Property* property = find(edit.id);
      if (property == nullptr)
        return finish(refusal(Step::edit, Failure::not_found, "the game has no property with id ", edit.id));
      back.to[edit.id] = {property->name, property->value};
      back.from[edit.id] = {property->name, property->admit(edit.value).value_or(edit.value)};
    }
    if (edits.empty() || back.from.size() != edits.size())
      return finish(refusal(Step::edit, Failure::invalid_request, "an edit names each of its properties once"));
    send(edits, [this, back, finish](const Outcome& outcome) mutable {
      if (outcome.ok()) {
        back.restored = edits_;
        for (const auto& [id, tuned] : back.from) edits_[id] = tuned;
        remember(std::move(back));
      }
      finish(outcome);
    });
  };
  enqueue(work, std::move(done));
}

void Tuner::travel(UndoStack& from, UndoStack& to, Done done) {
  const auto work = [this, &from, &to](const Done& finish) {
    if (from.empty())
      return finish(
          refusal(Step::edit, Failure::invalid_request, "there is nothing to ", &from == &undoable_ ? "undo" : "redo"));
    if (!from.back().from.empty()) {
      return fetch({}, [this, &from, &to, finish](const Outcome& read) {
        if (!read.ok()) return finish(read);
        travel_in_game(from, to, finish);
      });
    }
    to.push_back({.restored = exchange_draft(std::move(from.back().restored))});
    from.pop_back();
    finish({});
  };
  enqueue(work, std::move(done));
}

void Tuner::travel_in_game(UndoStack& from, UndoStack& to, const Done& done) {
  if (from.empty() || from.back().from.empty())
    return done(refusal(Step::edit, Failure::conflict, "the history has changed meanwhile"));
  Change change = std::move(from.back());
  from.pop_back();
  std::vector<PropertyEdit> edits;
  for (const auto& [id, expected] : change.from) {
    const Property* now = find(id);
    if (now == nullptr || to_text(now->value) != to_text(expected.value)) {
      return done(refusal(Step::edit, Failure::conflict, "a conflict: the game has since changed ", expected.name,
                          " from ", to_text(expected.value), " to ", now != nullptr ? to_text(now->value) : "nothing",
                          ", so this step is dropped"));
    }
    edits.push_back({id, change.to.at(id).value, now->revision});
  }
  send(edits, [this, change, &from, &to, done](const Outcome& outcome) {
    if (outcome.ok()) to.push_back({change.to, change.from, std::exchange(edits_, change.restored)});
    if (!outcome.ok() && outcome.step != Step::edit) from.push_back(change);  // The host never saw it.
    done(outcome);
  });
}

bool Tuner::has_values_to_give() const {
  return std::ranges::any_of(draft_, [&](const auto& entry) { return !given_.contains(entry.first); });
}

void Tuner::send_each(std::vector<PropertyEdit> edits, std::string problems, const Done& done) {
  if (edits.empty()) return done({.cause = std::move(problems)});
  const std::string request = "edit " + property_wire::encode(edits.back());
  edits.pop_back();
  link_.ask(SWG_PROPERTIES_ID, request, [=, this](const Outcome& outcome) mutable {
    send_each(std::move(edits), outcome.ok() ? std::move(problems) : concat(problems, "\n", outcome.cause), done);
  });
}

// A value for a property that the game lacks stays in the draft: a later generation may have it.
void Tuner::tune(Done done) {
  const auto work = [this](const Done& finish) {
    fetch({}, [this, finish](const Outcome& read) {
      if (!read.ok()) return finish(read);
      std::vector<PropertyEdit> edits;
      for (const Property& property : properties_) {
        const auto tuned = draft_.find(property.id);
        if (given_.insert(property.id).second && tuned != draft_.end())
          edits.push_back({property.id, tuned->second.value, property.revision});
      }
      send_each(std::move(edits), "", finish);
    });
  };
  enqueue(work, std::move(done));
}

void Tuner::end_play() {
  edits_.clear();
  given_.clear();
  for (UndoStack* stack : {&undoable_, &redoable_})
    std::erase_if(*stack, [](const Change& change) { return !change.from.empty(); });
}

// The game keeps its values; only the next play starts from the new draft.
Tuning Tuner::exchange_draft(Tuning values) {
  for (const auto& [id, tuned] : values) {
    if (!draft_.contains(id) || draft_.at(id) != tuned) given_.insert(id);
  }
  return std::exchange(draft_, std::move(values));
}

Result<> Tuner::change_draft(Tuning values) {
  if (values != draft_) remember({.restored = exchange_draft(std::move(values))});
  return {};
}

Result<> Tuner::apply() {
  Tuning values = edits_;
  values.insert(draft_.begin(), draft_.end());
  if (values == draft_) return fail(Failure::invalid_request, "there is no edit to apply");
  return change_draft(std::move(values));
}

Result<> Tuner::save(bool overwrites) {
  const auto on_disk = read_tuning(file_);
  if (!overwrites && (!on_disk || on_disk->text != document_.text)) {
    return fail(Failure::conflict, os::text_of(file_),
                " has changed on disk since it was read; revert to take that version, or overwrite it");
  }
  const std::string text = revise_tuning(on_disk.value_or(document_), draft_);
  return os::replace_file(file_, text).map([&] { document_ = {text, draft_}; });
}

Result<> Tuner::revert() {
  return read_tuning(file_).and_then([&](TuningDocument document) {
    document_ = std::move(document);
    return change_draft(document_.values);
  });
}

}  // namespace swapgate
