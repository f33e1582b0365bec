import { expect, test } from 'vitest';
import { useEditor } from '../support/use-editor';

const suite = useEditor(() => ({}));

test('the Extensions view shows the icon and a listing in which every link and image works', async () => {
  const { editor } = suite;
  const { page } = editor;
  await editor.command('View: Show Extensions');
  await page.locator('.extension-list-item').filter({ hasText: 'Skillet' }).first().click();
  const icon = page.locator('.extension-editor .header img.icon');
  await expect.poll(() => icon.evaluate((image: HTMLImageElement) => image.naturalWidth)).toBe(256);

  const listing = page.frameLocator('iframe.webview:not([src*="purpose="])').frameLocator('#active-frame');
  await listing.getByRole('heading', { name: 'Get started' }).waitFor();
  await page.screenshot({ path: 'test-results/listing.png' });
  const { links, broken } = await listing.locator('body').evaluate(() => {
    // VS Code leaves a link that it refuses in place, without its target.
    const all = [...document.querySelectorAll('a:not([id])')];
    const works = (href) => href.startsWith('https://') || document.getElementById(href.slice(1));
    const images = [...document.images].filter(({ src }) => !src.startsWith('https://'));
    const dead = all.filter((link) => !works(link.getAttribute('href') ?? ''));
    return { links: all.length, broken: [...images, ...dead].map(({ outerHTML }) => outerHTML) };
  });
  expect([links > 20, broken]).toEqual([true, []]);

  await listing.getByRole('link', { name: 'No lock-in' }).click();
  const heading = listing.getByRole('heading', { name: 'Continue with another agent' });
  await expect.poll(() => heading.evaluate((node) => Math.abs(node.getBoundingClientRect().top))).toBeLessThan(100);
  await page.screenshot({ path: 'test-results/listing-link.png' });
});
