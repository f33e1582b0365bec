// The page that the Extensions view shows for a VSIX. VS Code removes each image source that is not on the web, even a
// data URL, and each link that is neither on the web nor within the page. So without a repository to point to, the
// listing has no images, and carries the manual that it links to.
import { posix } from 'node:path';

/** These are about a clone of the repository. */
const OMITTED_SECTIONS = /^## (?:Install|Development)\n[^]*?(?=^## |(?![^]))/gm;
const MANUAL_SECTION = /^## Documentation\n[^]*?(?=^## |(?![^]))/m;
const CODE_BLOCK = /(^ *```[^]*?^ *```)/m;

/** As GitHub makes one from a heading. */
function slugOf(title: string): string {
  return title
    .toLowerCase()
    .replace(/[^\w -]/g, '')
    .replaceAll(' ', '-');
}

function anchorOf(page: string, slug?: string): string {
  return ['manual', posix.basename(page, '.md'), slug].filter(Boolean).join('--');
}

/** vsce points its relative links and images into the repository. */
export function onlineListing(read: (path: string) => string): string {
  return read('README.md').replaceAll('\r\n', '\n').replace(OMITTED_SECTIONS, '');
}

/** `read` takes a path from the project's root. */
export function offlineListing(read: (path: string) => string): string {
  const textOf = (page: string): string => read(page).replaceAll('\r\n', '\n');
  const readme = onlineListing(read);
  const manual = new Set(MANUAL_SECTION.exec(readme)?.[0].match(/(?<=\]\()docs\/[\w-]+\.md/g));

  const convert = (page: string, prose: string): string =>
    prose
      .replace(/^!\[[^\]]*\]\((?!https:)[^)]*\)\n+/gm, '')
      .replace(
        /\[([^\][]*)\]\((?!https:)([^)#]*)(?:#([^)]+))?\)/g,
        (_link, text: string, file: string, slug?: string) => {
          const target = file ? posix.join(posix.dirname(page), file) : page;
          return target === 'README.md' || manual.has(target) ? `[${text}](#${anchorOf(target, slug)})` : text;
        },
      )
      .replace(/^(#+) (.*)/gm, (_heading, level: string, title: string) => {
        const anchor = anchorOf(page, level === '#' ? undefined : slugOf(title));
        return `<a id="${anchor}"></a>\n\n${level} ${title}`;
      });

  return ['README.md', ...manual]
    .map((page) =>
      (page === 'README.md' ? readme : textOf(page))
        .split(CODE_BLOCK)
        .map((part, index) => (index % 2 === 0 ? convert(page, part) : part))
        .join(''),
    )
    .join('\n');
}
