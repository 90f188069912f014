// Elements are built from nodes and strings, never from HTML, so a user's text can only ever be text.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter((child) => child !== null && child !== false && child !== ""));
  return made;
}

export const userText = (tag, ...children) => element(tag, { className: "text", dir: "auto" }, ...children);

export const percent = (share) => `${100 * share}%`;

/** Cut, not rounded, so that 0.698 never reads as having reached 0.70, nor 0.996 as equal. */
export const scoreText = (score) => (Math.floor(score * 100 + 1e-7) / 100).toFixed(2);

export function meter(score, mark) {
  const bar = element("div", { className: "meter" }, element("div"));
  bar.firstChild.style.width = percent(score);
  if (mark !== undefined) bar.appendChild(element("i")).style.left = percent(mark);
  return bar;
}

export function showNotices(list, notices) {
  list.replaceChildren(...[...new Set(notices)].map((notice) => element("li", { lang: "en" }, notice)));
}

/** Call `listener` on typing, but not on the half-made words of an input method such as pinyin. */
export function onTyping(field, listener) {
  field.addEventListener("input", (event) => event.isComposing || listener());
  field.addEventListener("compositionend", () => listener());
}

/** Browsers may refuse storage. Then the value lasts until the page is closed. */
export function remembered(storage, key) {
  let value = null;
  try {
    value = window[storage].getItem(key);
  } catch {}
  return {
    get: () => value,
    set(next) {
      value = next;
      try {
        window[storage].setItem(key, next);
      } catch {}
    },
  };
}
