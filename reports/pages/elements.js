'use strict';
// All text goes in as text nodes, never as markup.
const data = JSON.parse(document.getElementById('data').textContent);
/** @type {(id: string) => any} Of whichever kind the page gives that id. */
const byId = (id) => document.getElementById(id);

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {object} [properties]
 * @param {...(Node | string)} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/**
 * @param {HTMLTableElement} table
 * @param {string[]} head
 * @param {(Node | string)[][]} rows
 */
function fillTable(table, head, rows) {
  const line = (tag, cells) => element('tr', {}, ...cells.map((cell) => element(tag, {}, cell)));
  table.replaceChildren(line('th', head));
  for (const cells of rows) table.append(line('td', cells));
  return table;
}

/**
 * @param {HTMLSelectElement} select
 * @param {string[]} choices
 */
function fillChoices(select, choices) {
  select.replaceChildren(...choices.map((choice) => element('option', {value: choice}, choice)));
}
