// Ask for the token if there is one, start the views, and show the one that the address names.
import { startApi } from "./api.js";
import { ask, token } from "./client.js";
import { startCompare } from "./compare.js";
import { startDedupe } from "./dedupe.js";
import { byId } from "./dom.js";
import { startSearch } from "./search.js";
import { say, switchLanguage, translate } from "./words.js";

function showView() {
  const links = [...byId("views").children];
  const current = links.find((link) => link.hash === location.hash) ?? links[0];
  for (const link of links) {
    byId(`${link.hash.slice(1)}-view`).hidden = link !== current;
    link.removeAttribute("aria-current");
  }
  current.setAttribute("aria-current", "page");
}

function typedToken() {
  byId("sign-in").hidden = false;
  byId("token").select();
  return new Promise((resolve) => {
    byId("sign-in").onsubmit = (event) => {
      event.preventDefault();
      // A header cannot carry other characters, and no token has them.
      resolve(byId("token").value.trim().replace(/[^!-~]/g, "?"));
    };
  });
}

async function serverInfo() {
  for (;;) {
    try {
      return await ask("info");
    } catch (error) {
      if (error.status !== 401) throw error;
      byId("start-error").textContent = token.get() ? say("tokenWrong") : "";
      token.set(await typedToken());
    }
  }
}

byId("language").addEventListener("click", switchLanguage);
document.addEventListener("submit", (event) => event.preventDefault());
translate();
try {
  const info = await serverInfo();
  byId("start-error").textContent = "";
  byId("sign-in").hidden = true;
  byId("views").hidden = false;
  for (const start of [startCompare, startSearch, startDedupe, startApi]) start(info);
  translate();
  window.addEventListener("hashchange", showView);
  showView();
} catch (error) {
  byId("start-error").textContent = error.message;
}
