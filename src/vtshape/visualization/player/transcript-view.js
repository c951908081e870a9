/** The whole text, in which the user finds and selects words. */

import { createElement, setText } from "./dom.js";
import { countUpTo, findInterval, joinRanges } from "./numeric.js";

const MIN_SEARCHABLE_WORD_COUNT = 4;

/** Remove the differences of case, accents and punctuation. Each word is preceded by one space. */
function normalizeForSearch(text) {
  const letters = text
    .toLowerCase()
    .normalize("NFD")
    .replace(/\p{M}/gu, "")
    .replaceAll("œ", "oe")
    .replaceAll("æ", "ae");
  return (letters.match(/[\p{L}\p{N}]+/gu) ?? []).map((word) => ` ${word}`).join("");
}

/** Return a function from a query to the { firstIndex, lastIndex } of the words of each match. */
function createWordFinder(words) {
  let text = "";
  const wordOffsets = words.map(({ label }) => {
    const offset = text.length;
    text += normalizeForSearch(label);
    return offset;
  });
  const toWordIndex = (offset) => countUpTo(wordOffsets, offset) - 1;
  return (query) => {
    const pattern = normalizeForSearch(query);
    const matches = [];
    for (let offset = text.indexOf(pattern); pattern && offset >= 0; offset = text.indexOf(pattern, offset + 1)) {
      matches.push({ firstIndex: toWordIndex(offset), lastIndex: toWordIndex(offset + pattern.length - 1) });
    }
    return matches;
  };
}

function createParagraph({ playback }, words, trackIndex) {
  const spans = new Map(words.map((word) => [word, createElement("span", {}, word.label)]));
  const element = createElement(`p.transcript.track-${trackIndex}`);
  for (const [word, span] of spans) {
    span.addEventListener("click", ({ shiftKey }) => {
      playback.selectRange(shiftKey && playback.selection ? joinRanges(playback.selection, word) : word);
    });
    element.append(span, " ");
  }
  let currentSpan;

  function render() {
    const span = spans.get(findInterval(words, playback.time));
    if (span === currentSpan) return;
    currentSpan?.classList.remove("is-current");
    currentSpan = span;
    if (!span) return;
    span.classList.add("is-current");
    const hiddenHeight = span.offsetTop + span.offsetHeight - element.scrollTop - element.clientHeight;
    if (span.offsetTop < element.scrollTop || hiddenHeight > 2) element.scrollTop = span.offsetTop;
  }

  return { element, render, words, spans, findMatches: createWordFinder(words) };
}

function createSearchBox({ playback, locale, requestRender }, paragraphs) {
  const input = createElement("input", { type: "search", labelKey: "search", autocomplete: "off" });
  const counter = createElement("output.match-counter");
  let matches = []; // the words and the spans of each match
  let matchIndex = 0;

  function showMatch(index) {
    if (matches.length > 0) {
      matchIndex = (index + matches.length) % matches.length;
      const { words } = matches[matchIndex];
      playback.selectRange(joinRanges(words[0], words.at(-1)));
    }
    requestRender();
  }

  function highlightMatches(isHighlighted) {
    for (const span of matches.flatMap((match) => match.spans)) span.classList.toggle("is-match", isHighlighted);
  }

  input.addEventListener("input", () => {
    highlightMatches(false);
    matches = paragraphs.flatMap(({ words, spans, findMatches }) =>
      findMatches(input.value).map(({ firstIndex, lastIndex }) => {
        const matchedWords = words.slice(firstIndex, lastIndex + 1);
        return { words: matchedWords, spans: matchedWords.map((word) => spans.get(word)) };
      }),
    );
    highlightMatches(true);
    showMatch(0);
  });
  input.addEventListener("keydown", ({ key, shiftKey }) => {
    if (key === "Enter") showMatch(matchIndex + (shiftKey ? -1 : 1));
    if (key === "Escape") input.blur();
  });
  const buttons = [
    createElement(
      "button.previous-match",
      { labelKey: "previous_match", onclick: () => showMatch(matchIndex - 1) },
      "↑",
    ),
    createElement("button.next-match", { labelKey: "next_match", onclick: () => showMatch(matchIndex + 1) }, "↓"),
  ];

  function render() {
    const position = locale.translate("match_position", { position: matchIndex + 1, count: matches.length });
    setText(counter, matches.length > 0 ? position : input.value.trim() && locale.translate("no_match"));
    for (const button of buttons) button.hidden = matches.length < 2;
  }

  return { element: createElement("div.search", {}, input, counter, ...buttons), render };
}

/** Return the views of the text and, for a long text, of the search box. */
export function createTranscriptViews(player) {
  const trackWords = player.tracks.map((track) => track.data.words);
  const isLong = trackWords.some((words) => words.length >= MIN_SEARCHABLE_WORD_COUNT);
  // The titles of a comparison already show short texts.
  const shownWords = trackWords.length === 1 || isLong ? trackWords : [];
  const paragraphs = shownWords.map((words, trackIndex) => createParagraph(player, words, trackIndex));
  const text = {
    element: createElement("div.transcripts", {}, ...paragraphs.map((paragraph) => paragraph.element)),
    render: () => paragraphs.forEach((paragraph) => paragraph.render()),
  };
  return isLong ? [text, createSearchBox(player, paragraphs)] : [text];
}
