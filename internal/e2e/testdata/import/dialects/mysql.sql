/*!40101 SET NAMES utf8 */;
DROP TABLE IF EXISTS `menu`;
CREATE TABLE `menu` (
  `menu_id` int(10) unsigned NOT NULL AUTO_INCREMENT,
  `key` varchar(20) CHARACTER SET utf8mb4 DEFAULT NULL COMMENT 'On the till',
  `is_hot` tinyint(1) NOT NULL,
  PRIMARY KEY (`menu_id`),
  KEY `by_key` (`key`)
) ENGINE=InnoDB COMMENT='What the kitchen makes';
