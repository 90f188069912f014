// Search the index while the query is typed.
import { ask, oneAtATime } from "./client.js";
import { byId, element, meter, onTyping, scoreText, userText } from "./dom.js";
import { say } from "./words.js";

function hitItem({ id, score, text, metadata }) {
  const facts = [["id", id], ...Object.entries(metadata ?? {})]
    .filter(([, value]) => value !== null && value !== "")
    .map(([name, value]) => [name, typeof value === "string" ? value : JSON.stringify(value)])
    .map(([name, value]) => element("div", {}, element("dt", {}, name), element("dd", { dir: "auto" }, value)));
  return element(
    "li",
    { className: "panel" },
    element("div", {}, element("b", { className: "number" }, scoreText(score)), meter(score)),
    element("div", {}, userText("p", text), element("dl", { className: "faint" }, ...facts)),
  );
}

export function startSearch({ index }) {
  byId(index ? "search-form" : "no-index").hidden = false;
  if (!index) return;
  const [query, threshold] = [byId("query"), byId("search-threshold")];
  let hits = null;

  function draw() {
    query.placeholder = say("query");
    byId("index-size").textContent = say("indexSize", index.documents, index.method);
    byId("search-threshold-shown").textContent = threshold.valueAsNumber.toFixed(2);
    byId("search-status").textContent = hits ? say(hits.length ? "hits" : "noHits", hits.length) : "";
    byId("hits").replaceChildren(...(hits ?? []).map(hitItem));
  }

  const update = oneAtATime(
    async () => {
      hits = null;
      try {
        if (!query.value.trim()) return;
        // Others may be changing the index, so its size is asked for again.
        [{ results: hits }, { index }] = await Promise.all([
          ask("search", { query: query.value, threshold: threshold.valueAsNumber }),
          ask("info"),
        ]);
      } finally {
        draw();
      }
    },
    byId("hits"),
    byId("search-error"),
  );

  onTyping(query, update);
  threshold.addEventListener("input", update);
  byId("search-form").addEventListener("submit", update);
  document.addEventListener("translated", draw);
}
