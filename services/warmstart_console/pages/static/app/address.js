// The address's fragment: `#models?version=v2` is a place, and `#key=…` signs in.

export function link(page, query) {
  return `#${page}${query ? `?${new URLSearchParams(query)}` : ""}`;
}

export function place() {
  const [page, query] = location.hash.slice(1).split("?");
  return { page, query: Object.fromEntries(new URLSearchParams(query)) };
}

/** The key of a sign-in link, which then leaves the address bar. */
export function takeKey() {
  // In a query a plus is a space, but in a pasted key it is a plus.
  const key = new URLSearchParams(location.hash.slice(1).replaceAll("+", "%2B")).get("key");
  if (key !== null) history.replaceState(null, "", location.pathname);
  return key;
}
