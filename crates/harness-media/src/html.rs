//! A web page as Markdown.

use htmd::element_handler::{HandlerResult, Handlers};
use htmd::options::{BulletListMarker, NestingDepthLimit, Options};
use htmd::{Element, HtmlToMarkdown};
use url::Url;

use crate::{Converted, MediaError};

const UNREAD_TAGS: [&str; 8] = ["script", "style", "noscript", "template", "svg", "canvas", "iframe", "select"];
const MAX_DEPTH: usize = 256;

pub(crate) fn convert(html: &str, url: &str) -> Result<Converted, MediaError> {
    let url = Url::parse(url).map_err(MediaError::damaged)?;
    let tree = HtmlToMarkdown::new().html_to_tree(html).map_err(MediaError::damaged)?;
    let root = tree.root();
    let named = |tag: &str| root.find(|node| node.tag_name() == Some(tag));
    let base = named("base").and_then(|base| url.join(&base.attr("href")?).ok()).unwrap_or(url);
    let converter = converter(base);
    // A page that marks its main part keeps its menus and banners outside it.
    let main = root.find(|node| node.tag_name() == Some("main") || node.attr("role").is_some_and(|it| &*it == "main"));
    let mut text =
        main.map(|main| converter.convert(&main)).transpose().map_err(MediaError::damaged)?.unwrap_or_default();
    if text.trim().is_empty() {
        text = converter.convert(&root).map_err(MediaError::damaged)?;
    }
    Ok(Converted { text, images: Vec::new() })
}

fn converter(base: Url) -> HtmlToMarkdown {
    let options = Options {
        bullet_list_marker: BulletListMarker::Dash,
        ul_bullet_spacing: 1,
        ol_number_spacing: 1,
        pad_table_cells: false,
        bare_pre_as_code_block: true,
        nesting_depth_limit: NestingDepthLimit::Omit(MAX_DEPTH),
        ..Options::default()
    };
    let image_base = base.clone();
    HtmlToMarkdown::builder()
        .options(options)
        .skip_tags(UNREAD_TAGS.to_vec())
        .add_handler(vec!["a"], move |handlers: &dyn Handlers, element: &Element| link(handlers, element, &base))
        .add_handler(vec!["img"], move |_: &dyn Handlers, element: &Element| image(element, &image_base))
        .add_handler(vec!["code"], code)
        .build()
}

/// Some sites put several samples in one `<pre>`, whose fences would run together.
fn code(handlers: &dyn Handlers, element: &Element) -> Option<HandlerResult> {
    let mut result = handlers.fallback(element)?;
    if element.node.parent().is_some_and(|parent| parent.tag_name() == Some("pre")) && result.content.ends_with("```") {
        result.content += "\n\n";
    }
    Some(result)
}

fn link(handlers: &dyn Handlers, element: &Element, base: &Url) -> Option<HandlerResult> {
    let label = handlers.walk_children_content(element.node, element.context);
    Some(match target(element, "href", base).filter(|_| !element.context.literal && !label.trim().is_empty()) {
        Some(url) => {
            let (before, after) = (&label[..label.len() - label.trim_start().len()], &label[label.trim_end().len()..]);
            format!("{before}[{}]({url}){after}", label.trim()).into()
        }
        None => label.into(),
    })
}

fn image(element: &Element, base: &Url) -> Option<HandlerResult> {
    let label = element.node.attr("alt").map(|label| label.trim().to_owned()).unwrap_or_default();
    Some(target(element, "src", base).map_or_else(|| label.clone(), |url| format!("![{label}]({url})")).into())
}

/// An address that can be fetched in its turn. A place on the same page is not worth its tokens, nor is a `data:` URL.
fn target(element: &Element, attribute: &str, base: &Url) -> Option<Url> {
    let written = element.node.attr(attribute).filter(|written| !written.starts_with('#'))?;
    base.join(&written).ok().filter(|url| matches!(url.scheme(), "http" | "https"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn markdown(html: &str) -> String {
        convert(html, "https://docs.example/guide/start").unwrap().text
    }

    #[test]
    fn links_can_be_followed_and_code_stays_as_it_is() {
        let page = r##"<p>See <a href="../api?x=1">the API</a>, <a href="#top">above</a>
            <img src="data:image/png;base64,AAAA" alt="logo"></p><pre>a_b &lt; <a href="/c">c</a>[0]</pre>"##;
        assert_eq!(markdown(page), "See [the API](https://docs.example/api?x=1), above logo\n\n```\na_b < c[0]\n```");
    }

    #[test]
    fn each_sample_of_a_block_has_its_own_fence() {
        let page = "<pre><code class=language-js>a</code><code class=language-ts>b</code></pre><p>c";
        assert_eq!(markdown(page), "```js\na\n```\n\n```ts\nb\n```\n\nc");
    }

    #[test]
    fn the_main_part_stands_for_the_page_unless_it_is_empty() {
        assert_eq!(markdown("<nav>Menu</nav><main><h1>Guide</h1><script>x</script></main>"), "# Guide");
        assert_eq!(markdown("<main></main><p>Text</p>"), "Text");
    }
}
