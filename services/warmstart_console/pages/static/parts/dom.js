// Views describe elements, and `render` changes only what differs from the last description. So a
// refresh leaves focus, typed text and open trees alone. A string is always text, never markup.

const rendered = new WeakMap();

/** `h("a.quiet", { href }, "text")`. The props may be left out; `key` names one of a list. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const props = rest[0]?.constructor === Object ? rest.shift() : {};
  return new Description(tag, { class: classes.join(" ") || null, ...props }, rest);
}

class Description {
  constructor(tag, { key, ...props }, children) {
    Object.assign(this, { tag, key, props, children });
  }
}

export function render(parent, children) {
  const before = rendered.get(parent) ?? new Map();
  const wanted = identify(children);
  const after = new Map();
  for (const [identity, { node }] of before) if (!wanted.has(identity)) node.remove();

  let next = parent.firstChild;
  for (const [identity, child] of wanted) {
    const { node, child: old } = before.get(identity) ?? { node: create(child) };
    if (child !== old) update(node, child, old);
    if (node === next) next = node.nextSibling;
    else parent.insertBefore(node, next);
    after.set(identity, { node, child });
  }
  rendered.set(parent, after);
}

/** An absent child becomes empty text, so that its siblings keep their places when it appears. */
function identify(children) {
  let place = 0;
  return new Map(
    [children].flat(Infinity).map((child) => {
      if (!(child instanceof Description)) return [place++, child === 0 ? "0" : `${child || ""}`];
      return [`${child.tag} ${child.key === undefined ? place++ : `=${child.key}`}`, child];
    }),
  );
}

function create(child) {
  return child instanceof Description ? document.createElement(child.tag) : new Text();
}

function update(node, child, old) {
  if (node instanceof Text) {
    node.data = child;
    return;
  }
  for (const name of Object.keys({ ...old?.props, ...child.props })) {
    const value = child.props[name] ?? null;
    if (value !== (old?.props[name] ?? null)) assign(node, name, value);
  }
  render(node, child.children);
}

function assign(element, name, value) {
  if (name.startsWith("--")) element.style.setProperty(name, value);
  else if (name.startsWith("on") || value instanceof Object) element[name] = value;
  else if (value === null || value === false) element.removeAttribute(name);
  else element.setAttribute(name, value === true ? "" : value);
}
