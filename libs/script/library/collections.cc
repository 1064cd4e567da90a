#include "script/values/collections.h"

#include "script/library/library.h"
#include "script/values/objects.h"

namespace penstock::script {

template <>
struct Binding<List&> : Takes<kinds(Kind::kList)> {
  static List& from(Machine& /*m*/, Value value) { return list_of(value); }
};
template <>
struct Binding<Map&> : Takes<kinds(Kind::kMap)> {
  static Map& from(Machine& /*m*/, Value value) { return map_of(value); }
};

namespace {

using enum Kind;
using Collection = Of<kCollections>;
using Growable = Is<kList, kSet>;
using Sequence = Of<kLists | kinds(kBytes)>;

bool add_item(Machine& m, Value collection, Value item) {
  const uint64_t before = item_count(collection);
  if (collection.is(kList)) {
    list_of(collection).push(m, item);
  } else {
    map_of(collection).put(m, item, {});
  }
  return item_count(collection) > before;
}

Value copy_to_list(Machine& m, Value collection, Kind kind) {
  const Items items(m, collection);
  m.spend(static_cast<int64_t>(std::min<uint64_t>(items.size(), INT64_MAX) / 4));
  List* copy = List::make(m, items.size());
  for (uint64_t i = 0; i < items.size(); ++i) copy->push(m, items[i]);
  return Value::pointing(kind, copy);
}

void clear(Value collection) {
  collection.is(kList) ? list_of(collection).truncate(0) : map_of(collection).clear();
}

// Keeps the items for which being in `others` is as `wanted`.
bool keep_only(Machine& m, Value collection, Value others, bool wanted) {
  const auto items = list_of(copy_to_list(m, collection, kList)).items();
  const Value tested = others == collection ? copy_to_list(m, others, kList) : others;
  clear(collection);
  for (const Value item : items) {
    if (collection_has(m, tested, item) == wanted) add_item(m, collection, item);
  }
  return item_count(collection) < items.size();
}

int32_t index_of(Machine& m, Value list, Value item, bool last) {
  const Items items(m, list);
  for (uint64_t step = 0; step < items.size(); ++step) {
    m.spend(1);
    const uint64_t i = last ? items.size() - 1 - step : step;
    if (java_equals(m, items[i], item)) return static_cast<int32_t>(i);
  }
  return -1;
}

void sort(Machine& m, List& list) {
  std::vector<Value> items(list.items().begin(), list.items().end());
  std::stable_sort(items.begin(), items.end(), [&](Value a, Value b) {
    m.spend(1);
    const auto order = compare_objects(m, a, b);
    if (!order) fail("cannot compare {} with {}", describe(m, a), describe(m, b));
    return *order < 0;
  });
  for (size_t i = 0; i < items.size(); ++i) list.replace(m, i, items[i]);
}

bool has_entry(Machine& m, const Map& map, Value key, Value value) {
  const Entry* known = map.find(m, key);
  return known != nullptr && java_equals(m, known->value, value);
}

// An entry that knows its map, so that setValue can write through.
struct LiveEntry : Entry {
  Map* map;
};

void add_lists(Library& library) {
  library.add(".get", [](Machine& m, Sequence list, int32_t index) {
    return Items(m, list)[checked_index(index, item_count(list))];
  });
  library.add_impure(".set", [](Machine& m, Of<kLists> list, int32_t index, Value item) {
    return list_of(list).replace(m, checked_index(index, item_count(list)), item);
  });
  library.add(".indexOf",
              [](Machine& m, Sequence list, Value item) { return index_of(m, list, item, false); });
  library.add(".lastIndexOf",
              [](Machine& m, Is<kList> list, Value item) { return index_of(m, list, item, true); });
  library.add_impure(".add", [](Machine& m, List& list, int32_t index, Value item) {
    list.insert(m, checked_index(index, list.size() + 1), item);
  });
  library.add_impure(".remove", [](Machine& m, List& list, int32_t index) {
    return list.erase(m, checked_index(index, list.size()));
  });
  library.add_impure(".remove", [](Machine& m, Is<kList> list, Value item) {
    const int32_t index = index_of(m, list, item, false);
    if (index >= 0) list_of(list).erase(m, index);
    return index >= 0;
  });
  library.add_impure(".addAll", [](Machine& m, List& list, int32_t index, Collection items) {
    size_t at = checked_index(index, list.size() + 1);
    for (const Value item : list_of(copy_to_list(m, items, kList)).items())
      list.insert(m, at++, item);
    return at > static_cast<size_t>(index);
  });
  library.add_impure(".sort", [](Machine& m, List& list, Is<kNull>) { sort(m, list); });
  library.add(".subList", [](Machine& m, List& list, int32_t from, int32_t to) -> Is<kList> {
    const size_t end = checked_index(to, list.size() + 1);
    const size_t begin = checked_index(from, end + 1);
    List* part = List::make(m, end - begin);
    for (const Value item : list.items().subspan(begin, end - begin)) part->push(m, item);
    return Value::pointing(kList, part);
  });
  library.add(".clone",
              [](Machine& m, Is<kList> list) -> Is<kList> { return copy_to_list(m, list, kList); });
}

void add_maps(Library& library) {
  library.add(".get", [](Machine& m, Map& map, Value key) { return map.get(m, key); });
  library.add(".getOrDefault", [](Machine& m, Map& map, Value key, Value otherwise) {
    return map.get(m, key, otherwise);
  });
  library.add(".containsKey",
              [](Machine& m, Map& map, Value key) { return map.find(m, key) != nullptr; });
  library.add(".containsValue", [](Machine& m, Is<kMap> map, Value value) {
    return index_of(m, map, value, false) >= 0;
  });
  library.add_impure(
      ".put", [](Machine& m, Map& map, Value key, Value value) { return map.put(m, key, value); });
  library.add_impure(".putIfAbsent", [](Machine& m, Map& map, Value key, Value value) {
    const Value known = map.get(m, key);
    return known.is_null() ? map.put(m, key, value) : known;
  });
  library.add_impure(".replace", [](Machine& m, Map& map, Value key, Value value) {
    return map.find(m, key) != nullptr ? map.put(m, key, value) : Value();
  });
  library.add_impure(".replace", [](Machine& m, Map& map, Value key, Value old, Value value) {
    const bool matches = has_entry(m, map, key, old);
    if (matches) map.put(m, key, value);
    return matches;
  });
  library.add(".clone", [](Machine& m, Map& map) -> Is<kMap> {
    Map* copy = Map::make(m, map.size() * 4 / 3 + 1, false);
    for (const Entry& entry : map.ordered(m)) copy->put(m, entry.key, entry.value);
    return Value::pointing(kMap, copy);
  });
  library.add_impure(".putAll", [](Machine& m, Map& map, Map& more) {
    for (const Entry& entry : more.ordered(m)) map.put(m, entry.key, entry.value);
  });
  library.add_impure(".remove", [](Machine& m, Map& map, Value key) { return map.remove(m, key); });
  library.add_impure(".remove", [](Machine& m, Map& map, Value key, Value value) {
    const bool matches = has_entry(m, map, key, value);
    if (matches) map.remove(m, key);
    return matches;
  });
  // A set is a map whose values nobody reads, so this is a live view.
  library.add_impure(".keySet",
                     [](Machine&, Map& map) -> Is<kSet> { return Value::pointing(kSet, &map); });
  library.add(".values",
              [](Machine& m, Is<kMap> map) -> Is<kList> { return copy_to_list(m, map, kList); });
  library.add_impure(".entrySet", [](Machine& m, Map& map) -> Is<kList> {
    List* entries = List::make(m, map.size());
    for (const Entry& entry : map.ordered(m))
      entries->push(m, Value::pointing(kEntry, m.arena.make(LiveEntry{entry, &map})));
    return Value::pointing(kList, entries);
  });
  library.add(".getKey", [](Machine&, Is<kEntry> entry) { return entry.pointer<Entry>()->key; });
  library.add(".getValue",
              [](Machine&, Is<kEntry> entry) { return entry.pointer<Entry>()->value; });
  library.add_impure(".setValue", [](Machine& m, Is<kEntry> self, Value value) {
    LiveEntry& entry = *self.pointer<LiveEntry>();
    entry.map->put(m, entry.key, value);
    return std::exchange(entry.value, value);
  });
}

}  // namespace

void add_collections(Library& library) {
  add_maps(library);
  add_lists(library);
  using Container = Of<kCollections | kinds(kMap)>;
  library.add(".size",
              [](Machine&, Container all) { return static_cast<int32_t>(item_count(all)); });
  library.add(".isEmpty",
              [](Machine&, Is<kList, kSet, kMap, kRange> all) { return item_count(all) == 0; });
  library.add(".getLength", [](Machine&, Is<kArray, kBytes> all) {
    return static_cast<int32_t>(item_count(all));
  });
  library.add(".contains",
              [](Machine& m, Collection all, Value item) { return collection_has(m, all, item); });
  library.add(".containsAll", [](Machine& m, Collection all, Collection items) {
    return collection_has_all(m, all, items);
  });
  library.add(".toArray", [](Machine& m, Collection all) -> Is<kArray> {
    return copy_to_list(m, all, kArray);
  });
  library.add_impure(".add",
                     [](Machine& m, Growable all, Value item) { return add_item(m, all, item); });
  library.add_impure(".addAll", [](Machine& m, Growable all, Collection items) {
    bool changed = false;
    for (const Value item : list_of(copy_to_list(m, items, kList)).items())
      changed |= add_item(m, all, item);
    return changed;
  });
  library.add_impure(".remove", [](Machine& m, Is<kSet> set, Value item) {
    const uint64_t before = item_count(set);
    map_of(set).remove(m, item);
    return item_count(set) < before;
  });
  library.add_impure(".removeAll", [](Machine& m, Growable all, Collection items) {
    return keep_only(m, all, items, false);
  });
  library.add_impure(".retainAll", [](Machine& m, Growable all, Collection items) {
    return keep_only(m, all, items, true);
  });
  library.add_impure(".clear", [](Machine&, Is<kList, kSet, kMap> all) { clear(all); });
  library.add(".getMin", [](Machine&, Is<kRange> self) {
    const Range& range = *self.pointer<const Range>();
    return range.at(range.from <= range.to ? 0 : range.size() - 1);
  });
  library.add(".getMax", [](Machine&, Is<kRange> self) {
    const Range& range = *self.pointer<const Range>();
    return range.at(range.from <= range.to ? range.size() - 1 : 0);
  });
}

}  // namespace penstock::script
