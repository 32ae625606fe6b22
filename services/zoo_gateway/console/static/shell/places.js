// The part of the address after `#`: a view, and perhaps a model.

export const placeOf = (view, model) => `#/${view}?${new URLSearchParams({ model })}`;

export function currentPlace() {
  const [view, query] = location.hash.slice(2).split("?");
  return { view, model: new URLSearchParams(query).get("model") };
}
