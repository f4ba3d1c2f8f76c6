/**
 * @file The files outside docs/ that the manual links to. The site has no repository beside it, so
 * it holds a copy of each, as text that any host will show.
 */

/** `../index.html` is the playground, in the site as in the repository. */
const LINK = /(?<=\]\()\.\.\/(?!index\.html)([^)#]+)[^)]*/g;

/**
 * Where the copy is, from the manual's folder. Some hosts will not serve a hidden folder, and
 * mdBook takes any address with `.md` in it for a page's.
 * @param {string} path From the root of the repository.
 */
export const copyOf = (path) => `source/${path.replace(/^\.|\.md$/g, "")}.txt`;

/** @param {string} markdown */
export const sourcesOf = (markdown) => [...markdown.matchAll(LINK)].map(([, path]) => path);

/** @param {string} markdown */
export const withSourcesLinked = (markdown) => markdown.replace(LINK, (_, path) => copyOf(path));
