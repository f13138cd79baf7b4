#include "web/openapi.h"

#include "core/text.h"
#include "web/routes.h"

namespace outbox::web {
namespace {

Json schema_reference(const std::string& name) {
  return Json::object({{"$ref", "#/components/schemas/" + name}});
}

Json content_of(std::string_view type, const Json& schema) {
  return Json().set(type, Json::object({{"schema", schema}}));
}

Json argument_schema(const store::VerbArgument& argument) {
  using store::Type;
  Json schema = Json::object({{"type", "string"}, {"description", argument.help + "."}});
  if (argument.type == Type::integer) schema.set("type", "integer");
  if (argument.type == Type::flag) schema.set("type", "boolean");
  if (argument.type == Type::json) schema.erase("type");
  if (argument.type == Type::time) schema.set("format", "date-time");
  if (argument.type == Type::duration) schema.set("description", argument.help + ": a duration, such as 5m.");
  if (!argument.choices.empty())
    schema.set("enum", Json::Array(argument.choices.begin(), argument.choices.end()));
  return schema;
}

Json verb_body(const store::Verb& verb) {
  Json properties = Json::object();
  Json::Array required;
  for (const store::VerbArgument& argument : verb.arguments) {
    properties.set(argument.name, argument_schema(argument));
    if (argument.required) required.emplace_back(argument.name);
  }
  properties.set("etag", schema_reference("Etag")).set("revision", schema_reference("SeenRevision"));
  Json body = Json::object({{"properties", properties}});
  if (!required.empty()) body.set("required", required);
  return body;
}

Json request_body(const Json& body) {
  Json schema = Json::object({{"properties", body["properties"]}, {"additionalProperties", false}});
  const bool required = !body["required"].is_null();
  if (required) schema.set("required", body["required"]);
  return Json::object({{"required", required}, {"content", content_of("application/json", schema)}});
}

void add_shared_parts(const std::string& path, Json& operation) {
  static const Json key = Json::parse(R"({"name": "key", "in": "path", "required": true,
      "schema": {"type": "string", "description": "Percent-encoded, / included."}})");
  if (const Json* body = operation.find("body")) operation.set("requestBody", request_body(*body));
  Json responses = operation["responses"];
  if (const Json* answer = operation.find("answer")) {
    const Json* type = operation.find("answerType");
    const Json content = content_of(type != nullptr ? type->text() : "application/json", *answer);
    responses.set("200", Json::object({{"description", "Done."}, {"content", content}}));
  }
  operation.set("responses",
                responses.set("default", Json::object({{"$ref", "#/components/responses/Problem"}})));
  for (const char* name : {"body", "answer", "answerType"}) operation.erase(name);

  Json::Array parameters = operation["parameters"].items();
  for (Json& parameter : parameters) {
    if (parameter["in"].is_null()) parameter.set("in", "query");
  }
  if (path.find("{key}") != std::string::npos) parameters.insert(parameters.begin(), key);
  if (!parameters.empty()) operation.set("parameters", parameters);
}

void mark_objects(Json& value) {
  if (value.is_array()) {
    for (Json& item : value.items()) mark_objects(item);
  } else if (value.is_object()) {
    for (auto& member : value.members()) mark_objects(member.second);
    if (value.find("properties") != nullptr)
      value.members().emplace(value.members().begin(), "type", "object");
  }
}

}  // namespace

std::string complete_openapi(std::string_view openapi_json) {
  Json document = Json::parse(openapi_json);
  Json operations = document["paths"];
  Json::Array verbs;
  for (const store::Verb& verb : store::verbs()) {
    if (verb.scope == store::Verb::Scope::many) continue;
    verbs.emplace_back(verb.name);
    operations.set(verb.method + " " + verb_path(verb),
                   Json::object({{"operationId", verb.name},
                                 {"summary", verb.summary},
                                 {"body", verb_body(verb)},
                                 {"answer", schema_reference("Receipt")}}));
  }
  Json paths;
  for (auto& [route, operation] : operations.members()) {
    const std::size_t space = route.find(' ');
    const std::string path = route.substr(space + 1);
    add_shared_parts(path, operation);
    paths.set(path, Json(paths[path]).set(ascii_lower(route.substr(0, space)), operation));
  }
  const Names bulk = bulk_verb_names();
  Json components = document["components"];
  Json schemas = components["schemas"];
  schemas.set("Verb", Json::object({{"type", "string"}, {"enum", verbs}}));
  schemas.set("BulkVerb",
              Json::object({{"type", "string"}, {"enum", Json::Array(bulk.begin(), bulk.end())}}));
  mark_objects(document.set("paths", paths).set("components", components.set("schemas", schemas)));
  return document.pretty();
}

}  // namespace outbox::web
