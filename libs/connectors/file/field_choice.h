#pragma once

#include "connectors/connector.h"
#include "formats/fields.h"

namespace penstock::connectors::file {

bool has_paths(const v1::SourceSettings& source);

// Settles a document's fields: those that are declared with a path, those that it turns out to
// have, and those that the mapping reads though no record has them.
class FieldChoice {
 public:
  FieldChoice(const v1::SourceSettings& source, const Needs& needs, bool is_xml);

  // Without their fields.
  std::vector<formats::Fields::Child> children() const;
  // Whether further records could change the choice.
  bool needs_more_than(const formats::Fields& found) const;
  Result<formats::Fields> choose(const formats::Fields& found, bool has_records,
                                 std::vector<std::string>& notes) const;

 private:
  struct Entity {
    std::string name;
    std::string path;
    std::vector<formats::Field> declared;
    std::vector<std::string> required;  // These two leave out the declared ones.
    std::vector<std::string> optional;
    bool takes_all = false;
  };

  void add_entity(Entity entity, const google::protobuf::RepeatedPtrField<v1::SourceField>& fields,
                  const Needs& needs);
  std::string path_for(const std::string& name) const;
  std::vector<formats::Field> choose_for(const Entity& entity,
                                         const std::vector<formats::Field>& found,
                                         std::vector<std::string>& absent) const;

  const v1::SourceSettings& source_;
  const bool is_xml_;
  std::vector<Entity> entities_;  // The record itself comes first.
};

}  // namespace penstock::connectors::file
