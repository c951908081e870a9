/** The translations, defaults and limits that application.py embeds in the page. */

export const settings = JSON.parse(document.getElementById("settings").textContent);
