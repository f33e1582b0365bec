import { LitElement } from 'lit';

/** Renders without a shadow root, so that one stylesheet, ARIA references and text selection all span the page. */
export class PageElement extends LitElement {
  protected override createRenderRoot(): HTMLElement {
    return this;
  }
}
