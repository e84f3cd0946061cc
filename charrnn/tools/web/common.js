"use strict";
// Text from the model or the user only ever goes into text nodes, never into markup.
const $ = (id) => document.getElementById(id);
const data = JSON.parse($("data").textContent);

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function unpack(base64, ArrayType) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return new ArrayType(bytes.buffer);
}

document.title = $("name").textContent = data.name;
$("about").textContent = `A character-level ${data.cell.toUpperCase()} with ` +
  `${data.layers} layer${data.layers > 1 ? "s" : ""} of ${data.units} units` +
  (data.label ? `, reading under the label “${data.label}”` : "");
