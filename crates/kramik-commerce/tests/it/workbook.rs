use std::io::{Cursor, Write};

use kramik_commerce::catalog::MAX_UNPACKED_BYTES;
use kramik_commerce::{Catalog, CatalogError, ReadOptions};
use rust_xlsxwriter::{ExcelDateTime, Format, Workbook, Worksheet};

use crate::listing::{assert_issues, lines, read};

/// Adds a worksheet as Excel would open the text, with numbers in numeric cells.
fn add<'a>(book: &'a mut Workbook, name: &str, text: &str) -> &'a mut Worksheet {
    let sheet = book.add_worksheet().set_name(name).unwrap();
    let mut builder = csv::ReaderBuilder::new();
    let reader = builder.has_headers(false).flexible(true).from_reader(text.as_bytes());
    for (row, record) in (0..).zip(reader.into_records()) {
        for (column, cell) in (0..).zip(&record.unwrap()) {
            match cell.parse::<f64>() {
                Ok(number) => sheet.write(row, column, number).unwrap(),
                Err(_) => sheet.write(row, column, cell).unwrap(),
            };
        }
    }
    sheet
}

fn refusal(file: &[u8]) -> CatalogError {
    Catalog::read(file, &ReadOptions::default()).unwrap_err()
}

fn archive(part: &str, size: usize) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let options = zip::write::SimpleFileOptions::default().compression_level(Some(1));
    zip.start_file(part, options).unwrap();
    zip.write_all(&vec![b' '; size]).unwrap();
    zip.finish().unwrap().into_inner()
}

#[test]
fn every_format_reads_as_its_text_does() {
    let plain = "id,name,color,size,price,was,stock,images\ntee,Tee,Red,\"S, M\",850,950,4,\"a.png, b.png\"\n\
                 tee,Tee,Blue,32,900,,0,\ntopi,Topi,,,650,,,\n";
    let shopify = "Handle,Title,Variant Price\ncap,Cap,19.99\n";
    for text in [plain, shopify, crate::woocommerce::EXPORT, crate::meta_feed::FEED] {
        let mut book = Workbook::new();
        add(&mut book, "Notes", "Ask Sita before changing prices");
        add(&mut book, "Old", "name,price\nCap,1").set_hidden(true);
        add(&mut book, "Winter", &format!("Price list\n,\n{text}"));
        assert_eq!(read(book.save_to_buffer().unwrap()).catalog, read(text).catalog);
    }
}

#[test]
fn two_lists_need_a_name_to_choose_between_them() {
    let mut book = Workbook::new();
    add(&mut book, "2025", "name,price\nCap,1");
    add(&mut book, "2026", "name,price\nCap,2");
    assert!(matches!(
        refusal(&book.save_to_buffer().unwrap()),
        CatalogError::AmbiguousSheets { .. }
    ));
    add(&mut book, "Products", "name,price\nCap,3");
    assert_eq!(lines(&read(book.save_to_buffer().unwrap())), ["Cap: 3.00, Uncounted"]);
}

#[test]
fn merged_dated_and_formatted_cells_mean_what_they_show() {
    let mut book = Workbook::new();
    let text = "name,size,price,sale price,sale ends\n,M,900,800\n,L,950\nMug\nPen\nFrock,,500";
    let sheet = add(&mut book, "Sheet1", text);
    let format = |code: &str| Format::new().set_num_format(code);
    let day = ExcelDateTime::from_ymd(2027, 3, 4).unwrap();
    sheet.merge_range(1, 0, 2, 0, "Tee", &Format::new()).unwrap();
    sheet.write_with_format(1, 4, &day, &format("dd/mm/yyyy")).unwrap();
    sheet.write(2, 8, "a note in the margin").unwrap();
    sheet.write_with_format(3, 2, 5, &format("[$$-409]0.00")).unwrap();
    sheet.write_with_format(4, 2, 0.1 + 0.2, &format("[$Rs.-461] #,##0.00")).unwrap();
    sheet.write_with_format(5, 1, &day, &format("d-m")).unwrap();
    let import = read(book.save_to_buffer().unwrap());
    assert_eq!(
        lines(&import),
        ["Tee M: 800.00 was 900.00, Uncounted", "Tee L: 950.00, Uncounted", "Pen: 0.30, Uncounted"]
    );
    assert_eq!(import.changes_at, Some("2027-03-04T18:15Z".parse().unwrap()));
    assert_issues(&import.skipped, &[(4, "is in $"), (6, "become a date")]);
}

#[test]
fn a_small_file_cannot_take_much_memory() {
    let padded = archive("xl/sharedStrings.xml", MAX_UNPACKED_BYTES + 1);
    assert_eq!(refusal(&padded), CatalogError::WorkbookTooLarge);
    for (rows, column, text) in [(5_000, 999, "x".to_owned()), (1_100, 0, "x".repeat(32_000))] {
        let mut book = Workbook::new();
        book.add_worksheet().write_column(0, column, vec![text.as_str(); rows]).unwrap();
        assert_eq!(refusal(&book.save_to_buffer().unwrap()), CatalogError::WorkbookTooLarge);
    }
    let mut book = Workbook::new();
    add(&mut book, "Far", "name,price\nCap,1").write(1_000_000, 900, "x").unwrap();
    assert_eq!(lines(&read(book.save_to_buffer().unwrap())), ["Cap: 1.00, Uncounted"]);
}

#[test]
fn other_workbooks_are_refused_by_name() {
    assert!(refusal(b"\xd0\xcf\x11\xe0\xa1\xb1").to_string().contains(".xls file"));
    assert!(refusal(&archive("content.xml", 1)).to_string().contains(".ods file"));
    assert!(matches!(refusal(b"PK\x03\x04\0\0"), CatalogError::DamagedWorkbook { .. }));
}
