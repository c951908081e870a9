/** The browser's copies of opened TextGrids. They let a bookmark work after the server is restarted. */

import { settings } from "./page-settings.js";
import { PageError } from "./page-text.js";

const CACHE_NAME = "vtshape-textgrids";
const MAX_FILE_COUNT = 50;
const KEY_BYTE_COUNT = 8;

const formatCacheUrl = (key) => `/textgrid?${new URLSearchParams({ key })}`;

/** Store a File, and return its key, which is a hash of its content. The oldest files are deleted. */
export async function storeFile(file) {
  if (file.size > settings.maxUploadBytes)
    throw new PageError("error_upload_size", { limit: settings.maxUploadMegabytes });
  try {
    const content = await file.arrayBuffer();
    const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", content), 0, KEY_BYTE_COUNT);
    const key = Array.from(digest, (byte) => byte.toString(16).padStart(2, "0")).join("");
    const cache = await caches.open(CACHE_NAME);
    await cache.put(formatCacheUrl(key), new Response(content));
    for (const request of (await cache.keys()).slice(0, -MAX_FILE_COUNT)) await cache.delete(request);
    return key;
  } catch (error) {
    throw new PageError("error_file_storage", { name: file.name, detail: String(error) });
  }
}

/** Return the stored content as a Blob, or undefined. */
export async function loadFile(key) {
  const response = await caches.match(formatCacheUrl(key), { cacheName: CACHE_NAME });
  return response?.blob();
}
