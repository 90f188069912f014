// A short reference, drawn from the server's own OpenAPI description.
import { ask, oneAtATime, token } from "./client.js";
import { byId, element } from "./dom.js";
import { say } from "./words.js";

function typeOf(schema) {
  if (schema.anyOf) return [...new Set(schema.anyOf.map(typeOf))].filter((type) => type !== "null").join(" | ");
  return schema.enum?.map((value) => JSON.stringify(value)).join(" | ") ?? schema.type ?? "object";
}

const withCode = (text) => text.split("`").map((piece, place) => (place % 2 ? element("code", {}, piece) : piece));

function fieldList({ properties, required = [] }) {
  const items = [...new Set([...required, ...Object.keys(properties)])].flatMap((name) => {
    const field = properties[name];
    const usual = required.includes(name) ? `, ${say("required")}` : "default" in field ? ` = ${field.default}` : "";
    return [
      element("dt", {}, element("code", {}, name), " ", element("span", { className: "faint" }, typeOf(field) + usual)),
      element("dd", { lang: "en" }, ...withCode(field.description ?? "")),
    ];
  });
  return element("dl", {}, ...items);
}

function curl(verb, path, example) {
  const address = new URL(`.${path.replace("{id}", "ID")}`, location.href);
  const lines = [`curl ${verb === "delete" ? "-X DELETE " : ""}${address}`];
  if (token.get()) lines.push('-H "Authorization: Bearer $TEXTKIN_TOKEN"');
  if (example) lines.push("-H 'Content-Type: application/json'", `-d '${JSON.stringify(example)}'`);
  return lines.join(" \\\n  ");
}

export function startApi() {
  let description = null;

  function endpoint(path, verb, operation) {
    const reference = operation.requestBody?.content["application/json"].schema.$ref;
    const body = reference && description.components.schemas[reference.split("/").pop()];
    const about = element("span", { className: "faint", lang: "en" }, ...withCode(operation.description));
    return element(
      "details",
      { className: "panel" },
      element("summary", {}, element("code", {}, `${verb.toUpperCase()} ${path}`), " ", about),
      element("pre", {}, curl(verb, path, body?.examples[0])),
      body ? fieldList(body) : null,
    );
  }

  const draw = oneAtATime(
    async () => {
      description ??= await ask("openapi.json");
      const endpoints = Object.entries(description.paths).flatMap(([path, operations]) =>
        Object.entries(operations).map(([verb, operation]) => endpoint(path, verb, operation)),
      );
      byId("endpoints").replaceChildren(...endpoints);
    },
    byId("endpoints"),
    byId("api-error"),
  );
  document.addEventListener("translated", draw);
}
