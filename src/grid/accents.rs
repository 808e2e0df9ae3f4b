//! Some systems save `é` as `e` and a separate accent. The two look alike, but are different texts.

/// For the alphabets of Europe: an accent, the letters that take it, and those letters with it.
#[rustfmt::skip]
const ACCENTS: [(char, &str, &str); 14] = [
    ('\u{300}', "AEIOUaeiouЕИеи", "ÀÈÌÒÙàèìòùЀЍѐѝ"),
    ('\u{301}', "AEIOUYaeiouyCcLlNnRrSsZzΑΕΗΙΟΥΩαεηιουωГКгк", "ÁÉÍÓÚÝáéíóúýĆćĹĺŃńŔŕŚśŹźΆΈΉΊΌΎΏάέήίόύώЃЌѓќ"),
    ('\u{302}', "AEIOUaeiouCcGgHhJjSsWwYy", "ÂÊÎÔÛâêîôûĈĉĜĝĤĥĴĵŜŝŴŵŶŷ"),
    ('\u{303}', "ANOanoIiUu", "ÃÑÕãñõĨĩŨũ"),
    ('\u{304}', "AaEeIiOoUu", "ĀāĒēĪīŌōŪū"),
    ('\u{306}', "AaEeGgIiOoUuУИиу", "ĂăĔĕĞğĬĭŎŏŬŭЎЙйў"),
    ('\u{307}', "CcEeGgIZz", "ĊċĖėĠġİŻż"),
    ('\u{308}', "AEIOUaeiouyYΙΥιυЕІеі", "ÄËÏÖÜäëïöüÿŸΪΫϊϋЁЇёї"),
    ('\u{30a}', "AaUu", "ÅåŮů"),
    ('\u{30b}', "OoUu", "ŐőŰű"),
    ('\u{30c}', "CcDdEeLlNnRrSsTtZz", "ČčĎďĚěĽľŇňŘřŠšŤťŽž"),
    ('\u{326}', "SsTt", "ȘșȚț"),
    ('\u{327}', "CcGgKkLlNnRrSsTt", "ÇçĢģĶķĻļŅņŖŗŞşŢţ"),
    ('\u{328}', "AaEeIiUu", "ĄąĘęĮįŲų"),
];

/// The text with each accented letter in one piece, as a keyboard types it.
pub(crate) fn composed(text: &str) -> String {
    let joined = |letter: char, accent: char| {
        let (_, bare, whole) = ACCENTS.iter().find(|it| it.0 == accent)?;
        whole.chars().nth(bare.chars().position(|it| it == letter)?)
    };
    if text.is_ascii() {
        return text.to_owned();
    }
    let (mut result, mut rest) = (String::new(), text.chars().peekable());
    while let Some(letter) = rest.next() {
        let whole = rest.peek().and_then(|accent| joined(letter, *accent));
        rest.next_if(|_| whole.is_some());
        result.push(whole.unwrap_or(letter));
    }
    result
}
