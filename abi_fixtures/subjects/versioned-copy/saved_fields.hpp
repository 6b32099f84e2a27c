// The fields of an editor's scripts, kept while no library is loaded.
#pragma once

#include <map>
#include <set>
#include <string>
#include <tuple>

#include "script_api.h"

// By object id, name and type. A field that is renamed or retyped starts from its initial value.
using SavedFields = std::map<std::tuple<int, std::string, std::string>, std::string>;

template <class Visit>
void each_field(const script_api& api, void* scripts, Visit visit) {
  api.each_field(
      scripts, [](void* user, const exported_field* field) { (*static_cast<Visit*>(user))(*field); }, &visit);
}

inline SavedFields save_fields(const script_api& api, void* scripts) {
  SavedFields saved;
  each_field(api, scripts, [&](const exported_field& field) {
    saved[{field.object, field.name, field.type}].assign(static_cast<const char*>(field.address), field.size);
  });
  return saved;
}

// References come last, once it is known which objects exist.
inline void restore_fields(const script_api& api, void* scripts, const SavedFields& saved) {
  std::set<int> objects;
  each_field(api, scripts, [&](const exported_field& field) {
    objects.insert(field.object);
    const auto value = saved.find({field.object, field.name, field.type});
    if (value != saved.end()) value->second.copy(static_cast<char*>(field.address), field.size);
  });
  each_field(api, scripts, [&](const exported_field& field) {
    int* id = static_cast<int*>(field.address);
    if (field.type == std::string("reference") && !objects.contains(*id)) *id = 0;
  });
}
