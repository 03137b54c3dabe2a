//! The few JavaScript built-ins that results are made of.

use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_name = Array)]
    pub(crate) type List;
    #[wasm_bindgen(constructor, js_class = Array)]
    pub(crate) fn new() -> List;
    #[wasm_bindgen(method)]
    pub(crate) fn push(this: &List, item: JsValue);
    #[wasm_bindgen(js_namespace = Array, js_name = of)]
    pub(crate) fn pair(name: &str, value: JsValue) -> JsValue;

    /// Unlike assignment, this is safe for a name such as `__proto__`.
    #[wasm_bindgen(js_namespace = Object, js_name = fromEntries)]
    pub(crate) fn object_of(pairs: JsValue) -> JsValue;

    /// An object of one of the shapes in `js/src/types.ts`. Fixed names cost no decoding.
    #[wasm_bindgen(js_name = Object)]
    pub(crate) type Record;
    #[wasm_bindgen(constructor, js_class = Object)]
    pub(crate) fn new() -> Record;
}

macro_rules! setters {
    ($($setter:ident($key:ident: $type:ty);)+) => {
        #[wasm_bindgen]
        extern "C" {$(
            #[wasm_bindgen(method, setter = $key)]
            pub(crate) fn $setter(this: &Record, value: $type);
        )+}
    };
}

setters! {
    set_element(element: JsValue);
    set_fields(fields: JsValue);
    set_item(item: JsValue);
    set_mask(mask: Vec<u8>);
    set_options(options: JsValue);
    set_file(file: Option<&str>);
    set_kind(kind: &str);
    set_message(message: &str);
    set_object(object: Option<&str>);
    set_attributes(attributes: JsValue);
    set_cause(cause: &str);
    set_chunks(chunks: JsValue);
    set_data(data: JsValue);
    set_dates(dates: JsValue);
    set_dimensions(dimensions: JsValue);
    set_dtype(dtype: &str);
    set_filters(filters: JsValue);
    set_members(members: JsValue);
    set_path(path: &str);
    set_problems(problems: JsValue);
    set_remedy(remedy: Option<String>);
    set_shape(shape: JsValue);
    set_target(target: &str);
    set_target_file(targetFile: &str);
}

#[cfg(feature = "references")]
setters! {
    set_json(json: Vec<u8>);
    set_plan(plan: &str);
    set_python(python: &str);
    set_renamed(renamed: JsValue);
    set_skipped(skipped: JsValue);
    set_summary(summary: &str);
    set_zarr(zarr: Option<u8>);
}

pub(crate) fn text_or_null(text: &Option<String>) -> JsValue {
    text.as_ref().map_or(JsValue::NULL, Into::into)
}

/// An array of `items`.
pub(crate) fn list(items: impl IntoIterator<Item = impl Into<JsValue>>) -> JsValue {
    let list = List::new();
    items.into_iter().for_each(|item| list.push(item.into()));
    list.into()
}
