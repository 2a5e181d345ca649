// Talks to the server. The token stays in this tab, and out of its address.

export const reviewer = crypto.randomUUID();
export const setToken = (token) => sessionStorage.setItem("token", token.trim());

export class Unauthorized extends Error {}

export async function send(name, values = {}) {
  const token = sessionStorage.getItem("token");
  if (!token || /[^ -~]/.test(token)) throw new Unauthorized();
  const response = await fetch(`api/${name}`, {
    method: "POST",
    headers: { Authorization: `Bearer ${token}`, "Content-Type": "application/json" },
    body: JSON.stringify(values),
    keepalive: name === "release",
  }).catch(() => {
    throw new Error("the server does not answer. Is `straynode serve` still running?");
  });
  if (response.status === 401) throw new Unauthorized();
  if (!response.ok) throw new Error((await response.json()).error);
  return response;
}

export const ask = async (name, values) => (await send(name, values)).json();

export const change = (name, values) =>
  ask(name, { ...values, author: localStorage.getItem("author") || null });
