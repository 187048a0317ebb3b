#include "json/json.h"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <locale>
#include <sstream>

namespace hauberk {
namespace {

// Far beyond any real file. The tree's memory does not come from the context, and quoting a value
// in an error recurses.
constexpr size_t most_bytes = size_t{4} << 20;
constexpr size_t most_depth = 32;

auto has_key(const std::string &key) {
  return [&key](const Json &value) { return value.key() == key; };
}

std::string spell(double number) {
  std::ostringstream text;
  text.imbue(std::locale::classic());
  text.precision(15);
  text << number;
  return text.str();
}

} // namespace

bool Json::contains(const std::string &key) const {
  return is_object() && std::any_of(begin(), end(), has_key(key));
}

const Json &Json::operator[](const std::string &key) const {
  const auto found = std::find_if(begin(), end(), has_key(key));
  if (!is_object() || found == end()) {
    throw std::invalid_argument("the key " + quoted(key) + " is missing");
  }
  return *found;
}

std::string Json::dump() const {
  if (is_array() || is_object()) {
    std::string list;
    for (const Json &value : values_) {
      list += list.empty() ? "" : ",";
      list += is_object() ? quoted(value.key()) + ":" : "";
      list += value.dump();
    }
    return is_array() ? "[" + list + "]" : "{" + list + "}";
  }
  if (is_boolean()) {
    return get<bool>() ? "true" : "false";
  }
  return is_string() ? quoted(text_) : is_number() ? spell(number_) : "null";
}

std::string quoted(const std::string &text) {
  std::string spelled = "\"";
  for (const char letter : text) {
    if (static_cast<unsigned char>(letter) < ' ') {
      char code[8];
      std::snprintf(code, sizeof code, "\\u%04x", static_cast<unsigned char>(letter));
      spelled += code;
    } else {
      spelled += letter == '"' || letter == '\\' ? "\\" : "";
      spelled += letter;
    }
  }
  return spelled + '"';
}

Fields::Fields(const Json &object, std::string place, const std::set<std::string> &known)
    : object_(object), place_(std::move(place)) {
  require(object.is_object(), "it must be an object, in braces");
  std::set<std::string> seen;
  for (const Json &field : object) {
    require(known.count(field.key()) == 1, "unknown key " + quoted(field.key()));
    require(seen.insert(field.key()).second, "the key " + quoted(field.key()) + " appears twice");
  }
}

void Fields::require(bool holds, const std::string &fault) const {
  if (!holds) {
    throw std::invalid_argument(place_ + fault);
  }
}

void Fields::expect(bool holds, const char *key, const char *kind) const {
  if (!holds) {
    require(false, quoted(key) + " is " + at(key).dump() + ", and must be " + kind);
  }
}

const Json &Fields::at(const char *key) const {
  require(has(key), "the key " + quoted(key) + " is missing");
  return object_[key];
}

bool Fields::flag(const char *key) const {
  if (!has(key)) {
    return false;
  }
  expect(at(key).is_boolean(), key, "true or false");
  return at(key).get<bool>();
}

double Fields::amount(const char *key) const {
  expect(at(key).is_number() && at(key).get<double>() >= 0, key, "a number, 0 or more");
  return at(key).get<double>();
}

void JsonBuilder::add(Json value) {
  if (open_.size() > most_depth) {
    throw std::invalid_argument("lists or objects are nested too deeply");
  }
  if (!std::isfinite(value.number_)) {
    throw std::invalid_argument("not UTF-8 JSON: a number is not finite");
  }
  value.key_.swap(key_);
  Json &added = open_.empty() ? root_ : open_.back()->values_.emplace_back();
  added = std::move(value);
  if (added.is_array() || added.is_object()) {
    open_.push_back(&added);
  }
}

hb_status read_json(hb_context *context, const char *text, size_t length,
                    const std::function<void(const Json &)> &read) {
  if (length > most_bytes) {
    return HB_FAIL(context, HB_ERROR_DATA, "the file can have at most %zu bytes, not %zu",
                   most_bytes, length);
  }
  if (std::string_view(text, length).find('\0') != std::string_view::npos) {
    return HB_FAIL(context, HB_ERROR_DATA,
                   "not UTF-8 JSON: it has zero bytes, as UTF-16 has; save it as UTF-8");
  }
  try {
    JsonBuilder builder;
    const std::string fault = parse_json({text, length}, builder);
    if (!fault.empty()) {
      return HB_FAIL(context, HB_ERROR_DATA, "not UTF-8 JSON: %s", fault.c_str());
    }
    read(builder.root());
    return HB_OK;
  } catch (const std::bad_alloc &) {
    return HB_FAIL(context, HB_ERROR_MEMORY, "out of host memory");
  } catch (const std::invalid_argument &error) {
    return HB_FAIL(context, HB_ERROR_DATA, "%s", error.what());
  }
}

} // namespace hauberk
