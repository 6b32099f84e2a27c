'use strict';
// All text goes in as text nodes, never as markup.
const data = JSON.parse(document.getElementById('data').textContent);
const byId = (id) => document.getElementById(id);

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function fillTable(table, head, rows) {
  const line = (tag, cells) => element('tr', {}, ...cells.map((cell) => element(tag, {}, cell)));
  table.replaceChildren(line('th', head));
  for (const cells of rows) table.append(line('td', cells));
  return table;
}

function fillChoices(select, choices) {
  select.replaceChildren(...choices.map((choice) => element('option', {value: choice}, choice)));
}
