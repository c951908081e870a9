/** Starts the player in an exported page, from the JSON that player_page.py embeds. */

import { decodeBase64 } from "./numeric.js";
import { createPlayer } from "./player.js";

const content = JSON.parse(document.getElementById("content").textContent);
const standalonePlayer = createPlayer(document.querySelector("main"), content.data, content.options);
content.sounds.forEach((sound, trackIndex) => {
  if (sound) standalonePlayer.attachSound(trackIndex, decodeBase64(sound).buffer);
});
