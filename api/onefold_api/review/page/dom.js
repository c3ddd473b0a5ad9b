// Builds elements. Strings always become text nodes, so nothing that a user wrote can be markup.

/** `element("td.muted", {title}, ...children)`. Children may be nested, null or false. */
export function element(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const made = document.createElement(tag);
  made.classList.add(...classes);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") made.addEventListener(name, reporting(value));
    else if (name === "style") Object.assign(made.style, value);
    else if (value != null) made.setAttribute(name, value);
  }
  return fill(made, ...children);
}

export function fill(parent, ...children) {
  parent.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return parent;
}

export function table(headers, rows) {
  const head = element("tr", headers.map((header) => element("th", header)));
  return element("table", element("thead", head), element("tbody", rows));
}

export function card(title, ...children) {
  return element("section.card", element("h2", title), children);
}

export function waiting(text) {
  return element("p.waiting", { role: "status" }, text);
}

/** A placeholder that gives way to what `promise` yields, or to the reason that it failed. */
export function eventually(promise, text = "Loading") {
  const holder = element("div", waiting(text));
  const failed = (error) => element("p.problem", error.message);
  promise.catch(failed).then((content) => fill(holder, content));
  return holder;
}

/** Wraps an action, so that its failure is shown until the next one starts. */
export function reporting(action) {
  return async (...parameters) => {
    const alert = document.getElementById("alert");
    alert.hidden = true;
    try {
      await action(...parameters);
    } catch (error) {
      if (error.name !== "AbortError") fill(alert, error.message).hidden = false;
    }
  };
}
